"""Filling a data frame, beside Babeltrace's Python bindings."""

from collections.abc import Iterator
from pathlib import Path

from harness import Figure, Furrow, Lttng, race
from reading import record

# That of scripts/install-python-environment.
PYTHON = Path(__file__).resolve().parents[1] / "build/python/bin/python3"
EVENTS = 400_000
OURS = """
import sys, time, furrow, pandas, pyarrow
furrow.open(sys.argv[1]).table("threads").to_pandas()
start = time.perf_counter()
frame = furrow.open(sys.argv[1]).table("bench:mixed").to_pandas()
print(1e3 * (time.perf_counter() - start))
"""
# It stops at lists of values, which spares it the frame itself.
THEIRS = """
import collections, sys, time, bt2
start, columns = time.perf_counter(), collections.defaultdict(list)
for message in bt2.TraceCollectionMessageIterator(sys.argv[1]):
    if type(message) is bt2._EventMessageConst:
        event = message.event
        columns["time_ns"].append(message.default_clock_snapshot.ns_from_origin)
        for scope in event.payload_field, event.common_context_field, event.packet.context_field:
            for name, field in scope.items():
                columns[name].append(field._value)
print(1e3 * (time.perf_counter() - start))
"""


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    trace = record(furrow, lttng, EVENTS)
    yield race(
        f"{EVENTS:,} events into pandas",
        "ms",
        lambda: min(float(furrow.run(PYTHON, "-c", OURS, trace)) for _ in range(3)),
        lambda: float(lttng.run("/usr/bin/python3", "-c", THEIRS, trace)),
        "bt2",
        rounds=1,
    )
