"""SQL and packed traces, beside babeltrace2 and the same trace as a folder."""

import json
from collections.abc import Iterator
from pathlib import Path

from harness import Figure, Furrow, Lttng, race
from reading import EVENTS, milliseconds, peak_mib, record

SCAN = 'select count(*), max(share) from "bench:mixed"'
HEAP = """
import json
text = json.dumps([{"id": n, "name": str(n) * 3, "tags": list(range(n % 9))} for n in range(3000)])
for _ in range(60):
    rows = sorted(json.loads(text), key=lambda row: row["name"])
"""


def packing(furrow: Furrow, name: str, trace: Path, *words: str) -> Iterator[Figure]:
    packed = furrow.fresh("packed")
    events = json.loads(furrow.run("furrow", "info", "--json", trace))["events"]
    seconds = furrow.seconds("furrow", "--quiet", "pack", "-o", packed, trace)
    whole = sum(path.stat().st_size for path in trace.rglob("*") if path.is_file())
    yield Figure(
        f"{name}: an event, packed", "bytes", packed.stat().st_size / events, whole / events, "folder"
    )
    yield Figure(f"{name}: packing", "million/s", events / seconds / 1e6)
    yield race(
        f"{name}: {words[0]}, packed",
        "ms",
        lambda: milliseconds(furrow, *words, packed),
        lambda: milliseconds(furrow, *words, trace),
        "folder",
        rounds=2,
    )


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    trace = record(furrow, lttng, EVENTS)
    grouped = 'select vtid, count(*) from "bench:mixed" group by vtid'
    for name, sql in (
        ("A scan", SCAN),
        ("A scan that keeps few rows", SCAN + " where number < 9"),
        ("Grouping", grouped),
    ):
        yield race(
            name,
            "ms",
            lambda: milliseconds(furrow, "query", sql, trace),
            lambda: 1e3 * lttng.seconds("babeltrace2", trace, "-c", "sink.utils.dummy"),
            "babeltrace2",
            3,
        )
    yield Figure("Peak memory of a scan", "MiB", peak_mib(furrow, "query", SCAN, trace))
    yield Figure(
        "The same with ten times the events",
        "MiB",
        peak_mib(furrow, "query", SCAN, record(furrow, lttng, 10 * EVENTS)),
    )
    yield from packing(furrow, "Four fields", trace, "view")
    heap = furrow.fresh("heap")
    furrow.run(
        "env",
        "PYTHONMALLOC=malloc",
        "furrow",
        "record",
        "--memory",
        "-o",
        heap,
        "/usr/bin/python3",
        "-c",
        HEAP,
    )
    yield from packing(furrow, "Python's heap", heap, "report", "memory")
