"""What the library costs a program that nobody traces."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import Figure, Furrow, Lttng, Tracer, race


def start_up(tracer: Tracer, program: Path) -> float:
    runs = 200
    return sum(tracer.seconds(program, "small", 1, 1) for _ in range(runs)) / runs * 1e3


def resident_kib(tracer: Tracer, program: Path) -> float:
    with subprocess.Popen([program], env=tracer.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as idle:
        assert idle.stdout
        idle.stdout.readline()
        return float(re.findall(r"Rss: *(\d+)", Path(f"/proc/{idle.pid}/smaps_rollup").read_text())[0])


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    ours, theirs = furrow.build("cost.c"), lttng.build("cost.c")
    yield race("Start-up and exit, with no session", "ms", lambda: start_up(furrow, ours),
               lambda: start_up(lttng, theirs))

    def median_kib(tracer: Tracer, program: Path) -> float:
        return sorted(resident_kib(tracer, program) for _ in range(21))[10]

    bare = median_kib(furrow, furrow.build("idle.c", "-DBARE", package=None))
    yield Figure("Resident memory that the idle library adds", "KiB",
                 median_kib(furrow, furrow.build("idle.c")) - bare,
                 median_kib(lttng, lttng.build("idle.c")) - bare)
