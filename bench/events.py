"""What an event costs the program and the collector. Each trace is checked to hold every event."""

import os
import resource
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from harness import Figure, Furrow, Lttng, Tracer, race

EVENTS = 1_000_000
IDS = ("vpid", "vtid")


def cost(
    tracer: Tracer,
    program: Path,
    kind: str,
    contexts: Sequence[str] = (),
    threads: int = 1,
    rule: Sequence[str] = (),
    kept: int = EVENTS,
) -> Callable[[], float]:
    def one_round() -> float:
        with tracer.session(*rule, contexts=contexts) as trace:
            nanoseconds = float(tracer.run(program, kind, EVENTS, threads))
        tracer.verify_and_remove(trace, 2 * kept * threads)
        return nanoseconds

    return one_round


class Throughput(NamedTuple):
    """Of one lossless run, until all is in the files."""

    million_events: float
    megabytes: float
    collector_nanoseconds: float
    all_nanoseconds: float
    cached_mib: float
    plain_megabytes: float


def plain_writes(folder: Path, size: int) -> float:
    """The seconds that it takes to write so many bytes, in packets as large as Furrow's."""
    packet = os.urandom(256 << 10)
    start = time.perf_counter()
    with (folder / "plain").open("wb", buffering=0) as file:
        for _ in range(size // len(packet)):
            file.write(packet)
    seconds = time.perf_counter() - start
    (folder / "plain").unlink()
    return seconds


def children_seconds() -> float:
    """The processor time of all commands that have ended."""
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))


def cached_mib(tracer: Tracer, trace: Path) -> float:
    listing = tracer.run("fincore", "--bytes", "--noheadings", "--output=RES", *trace.rglob("main_*"))
    return sum(map(int, listing.split())) / 2**20


def at_steady_rate(tracer: Tracer, program: Path) -> tuple[float, float]:
    """In a session that may discard: the collector's nanoseconds for each event, and the cached MiB."""
    events = 10 * EVENTS
    with tracer.session(contexts=IDS, is_lossless=False) as trace:
        used = tracer.collector_seconds()
        tracer.run(program, "paced", events // 2, 1)
        tracer.run("lttng", "stop")
        used = tracer.collector_seconds() - used
    cached = cached_mib(tracer, trace)
    tracer.verify_and_remove(trace, events)
    return used / events * 1e9, cached


def throughput(tracer: Tracer, program: Path) -> Throughput:
    events = 10 * EVENTS
    with tracer.session(contexts=IDS) as trace:
        start, used = time.perf_counter(), tracer.collector_seconds()
        writers = children_seconds()
        tracer.run(program, "mixed", events // 2, 1)
        writers = children_seconds() - writers
        tracer.run("lttng", "stop")
        seconds, used = time.perf_counter() - start, tracer.collector_seconds() - used
    size = sum(file.stat().st_size for file in trace.rglob("main_*"))
    cached = cached_mib(tracer, trace)
    tracer.verify_and_remove(trace, events)
    return Throughput(
        events / seconds / 1e6,
        size / seconds / 1e6,
        used / events * 1e9,
        (used + writers) / events * 1e9,
        cached,
        size / plain_writes(tracer.folder, size) / 1e6,
    )


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    ours, theirs = furrow.build("cost.c"), lttng.build("cost.c")
    native_c = furrow.build("cost.c", "-DNATIVE", package="furrow")
    native_cxx = furrow.build("cost.cpp", "-DNATIVE", package="furrow")

    yield race("One integer", "ns", cost(furrow, ours, "small"), cost(lttng, theirs, "small"))
    yield race(
        "One integer",
        "ns",
        cost(furrow, ours, "small"),
        lambda: float(furrow.run(ours, "counter", EVENTS, 1)),
        peer="counter read",
    )
    yield race(
        "Four fields with a string, vpid and vtid",
        "ns",
        cost(furrow, ours, "mixed", IDS),
        cost(lttng, theirs, "mixed", IDS),
    )
    yield race(
        "Four fields with a string, vpid and vtid",
        "ns",
        cost(furrow, ours, "mixed", IDS),
        lambda: float(furrow.run(ours, "counter", EVENTS, 1)),
        peer="counter read",
    )
    for language, program in (("C", native_c), ("C++", native_cxx)):
        for kind, contexts in (("small", ()), ("mixed", IDS)):
            yield race(
                f"FURROW_EVENT in {language}, {kind}",
                "ns",
                cost(furrow, program, kind, contexts),
                cost(furrow, ours, kind, contexts),
                peer="LTTng's macros",
                rounds=5,
            )
    yield race(
        "One integer, in each of two busy threads",
        "ns",
        cost(furrow, ours, "small", threads=2),
        cost(furrow, ours, "small"),
        peer="one thread",
    )
    yield race(
        "Disabled",
        "ns",
        lambda: float(furrow.run(ours, "small", 200 * EVENTS, 1)),
        lambda: float(lttng.run(theirs, "small", 200 * EVENTS, 1)),
    )

    own, other = zip(*((throughput(furrow, ours), throughput(lttng, theirs)) for _ in range(5)))
    yield Figure(
        "Sustained lossless rate to disk, four fields",
        "million/s",
        max(run.million_events for run in own),
        max(run.million_events for run in other),
        more_is_better=True,
    )
    yield Figure(
        "The same in bytes",
        "MB/s",
        max(run.megabytes for run in own),
        max(run.plain_megabytes for run in own),
        peer="plain writes",
        more_is_better=True,
    )
    yield Figure(
        "The collector's cost for each of those events",
        "ns",
        min(run.collector_nanoseconds for run in own),
        min(run.collector_nanoseconds for run in other),
    )
    yield Figure(
        "All processor time for each of those events",
        "ns",
        min(run.all_nanoseconds for run in own),
        min(run.all_nanoseconds for run in other),
    )
    yield Figure(
        "Page cache that their trace holds",
        "MiB",
        max(run.cached_mib for run in own),
        max(run.cached_mib for run in other),
    )
    steady = [(at_steady_rate(furrow, ours), at_steady_rate(lttng, theirs)) for _ in range(3)]
    for place, (name, unit) in enumerate((("The collector's cost", "ns"), ("Page cache", "MiB"))):
        yield Figure(
            f"{name}, at a steady rate, not lossless",
            unit,
            min(pair[0][place] for pair in steady),
            min(pair[1][place] for pair in steady),
        )
