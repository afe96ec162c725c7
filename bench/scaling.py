"""What one thread of the collector sustains as its lanes grow in number, to size larger machines by.

A channel has a lane for each CPU in use, so more channels stand in for more CPUs."""

from collections.abc import Iterator
from pathlib import Path

from harness import Figure, Furrow, Lttng

EVENTS = 16_000_000


def collector_cost(furrow: Furrow, program: Path, lanes: int) -> float:
    """Nanoseconds for each event, of which every lane gets as many."""
    trace = furrow.fresh("trace")
    furrow.run("env", "FURROW_COLLECTOR_THREADS=1", "lttng", "create", trace.name, f"--output={trace}")
    try:
        for number in range(lanes):
            channel = f"main{number}"
            furrow.run("lttng", "enable-channel", "-u", channel, "--subbuf-size=512K", "--num-subbuf=4")
            furrow.run("lttng", "enable-event", "-u", "-c", channel, "bench:*")
        furrow.run("lttng", "add-context", "-u", "-t", "vpid", "-t", "vtid")
        furrow.run("lttng", "start")
        used = furrow.collector_seconds()
        furrow.run("taskset", "--cpu-list", 0, program, "paced", EVENTS // lanes // 2, 1, 500 * lanes)
        furrow.run("lttng", "stop")
        used = furrow.collector_seconds() - used
    finally:
        furrow.run("lttng", "destroy", trace.name)
    furrow.verify_and_remove(trace, EVENTS)
    return used / EVENTS * 1e9


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    program = furrow.build("cost.c")
    for lanes in (1, 16, 64):
        cost = min(collector_cost(furrow, program, lanes) for _ in range(2))
        yield Figure(f"The collector's cost, 2 million/s over {lanes} lanes", "ns", cost)
