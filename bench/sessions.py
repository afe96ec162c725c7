"""Filters, attaching, and what sessions cost while they are idle or after they have ended."""

import contextlib
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from events import IDS, cost
from harness import Figure, Furrow, Lttng, Tracer, race

PROGRAMS = 500
CYCLES = 2000
IDLE_SECONDS = 30


@contextlib.contextmanager
def running(tracer: Tracer, program: Path, count: int) -> Iterator[list[subprocess.Popen[bytes]]]:
    with contextlib.ExitStack() as stack:
        children = [
            stack.enter_context(
                subprocess.Popen(
                    [program], env=tracer.env, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE
                )
            )
            for _ in range(count)
        ]
        for child in children:
            assert child.stdout
            child.stdout.readline()
        yield children


def emit_one(child: subprocess.Popen[bytes]) -> None:
    assert child.stdin and child.stdout
    child.stdin.write(b"\n")
    child.stdout.readline()


def attach_seconds(tracer: Tracer, program: Path) -> float:
    """From before `create` until `start` has returned. Each program's next event must be in the trace."""
    with running(tracer, program, PROGRAMS) as children:
        start = time.perf_counter()
        with tracer.session() as trace:
            seconds = time.perf_counter() - start
            for child in children:
                emit_one(child)
    tracer.verify_and_remove(trace, PROGRAMS)
    return seconds


def idle_share(tracer: Tracer, program: Path) -> float:
    """Percent of one CPU, for the program and the processes that record."""
    with running(tracer, program, 1) as (child,), tracer.session():

        def used() -> float:
            tasks = Path(f"/proc/{child.pid}/task").glob("*/schedstat")
            return tracer.collector_seconds() + sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

        emit_one(child)
        time.sleep(3)
        before = used()
        time.sleep(IDLE_SECONDS)
        return (used() - before) / IDLE_SECONDS * 100


def growth(furrow: Furrow, program: Path) -> Iterator[Figure]:
    with running(furrow, program, 1) as (child,):

        def after(cycles: int) -> tuple[int, int]:
            for _ in range(cycles):
                with furrow.session("--filter=number > 0", contexts=IDS):
                    emit_one(child)
            time.sleep(1)
            process = Path(f"/proc/{child.pid}")
            resident = int(re.findall(r"Rss: *(\d+)", (process / "smaps_rollup").read_text())[0])
            return resident, (process / "maps").read_text().count("\n")

        first, last = after(10), after(CYCLES)
    yield Figure(f"Growth of a program over {CYCLES:,} sessions", "KiB", last[0] - first[0])
    yield Figure(f"Growth of a program over {CYCLES:,} sessions", "mappings", last[1] - first[1])


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    ours, theirs = furrow.build("cost.c"), lttng.build("cost.c")
    for name, expression in (
        ("two integers", "number == 0 || status == 404"),
        ("a string", 'path == "/cart/*" || number == 0'),
    ):
        rule = [f"--filter={expression}"]
        yield race(
            f"An event that a filter on {name} rejects",
            "ns",
            cost(furrow, ours, "mixed", IDS, rule=rule, kept=1),
            cost(lttng, theirs, "mixed", IDS, rule=rule, kept=1),
        )
    ours, theirs = furrow.build("idle.c"), lttng.build("idle.c")
    yield race(
        f"Attaching to {PROGRAMS} running programs",
        "s",
        lambda: attach_seconds(furrow, ours),
        lambda: attach_seconds(lttng, theirs),
        rounds=2,
    )
    yield Figure("An idle session", "% CPU", idle_share(furrow, ours), idle_share(lttng, theirs))
    yield from growth(furrow, ours)
