"""Each report beside babeltrace2 merely decoding the same trace, and beside uftrace on the same program."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from harness import Figure, Furrow, Lttng, race
from reading import milliseconds, peak_mib

ROUNDS = 1_000_000
# The options of `furrow record` for each of the program's modes.
MODES: dict[str, list[str]] = {
    "memory": ["--memory"],
    "functions": ["--functions"],
    "locks": ["--locks"],
    "ranges": [],
}


def record(furrow: Furrow, program: Path, mode: str, rounds: int) -> Path:
    trace = furrow.fresh("trace")
    furrow.run(furrow.command, "record", "--lossless", *MODES[mode], "-o", trace, program, mode, rounds)
    return trace


def against_babeltrace(furrow: Furrow, lttng: Lttng, kind: str, trace: Path) -> Figure:
    events = json.loads(furrow.run(furrow.command, "report", kind, "--json", trace))["event_count"]
    return race(
        f"The {kind} report, {events:,} events",
        "ms",
        lambda: milliseconds(furrow, "report", kind, trace),
        lambda: 1e3 * lttng.seconds("babeltrace2", trace, "-c", "sink.utils.dummy"),
        peer="babeltrace2",
        rounds=3,
    )


def against_uftrace(furrow: Furrow, lttng: Lttng, program: Path, trace: Path) -> Figure:
    theirs = lttng.fresh("uftrace")
    furrow.run("uftrace", "record", "--no-libcall", "-d", theirs, program, "functions", ROUNDS)
    figure = race(
        "The functions report, the same calls",
        "ms",
        lambda: milliseconds(furrow, "report", "functions", trace),
        lambda: 1e3 * lttng.seconds("uftrace", "report", "-d", theirs),
        peer="uftrace",
        rounds=3,
    )
    shutil.rmtree(theirs)
    return figure


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    program = furrow.build("workload.c", "-g", "-finstrument-functions", package="furrow")
    for mode in MODES:
        trace = record(furrow, program, mode, ROUNDS)
        yield against_babeltrace(furrow, lttng, mode, trace)
        if mode == "functions":
            yield against_uftrace(furrow, lttng, program, trace)
        if mode == "ranges":
            yield against_babeltrace(furrow, lttng, "events", trace)
        large = record(furrow, program, mode, 5 * ROUNDS)
        yield Figure(
            f"Peak memory of the {mode} report, 5 times as long",
            "MiB",
            peak_mib(furrow, "report", mode, large),
            peak_mib(furrow, "report", mode, trace),
            peer="at a fifth",
        )
        for folder in (trace, large):
            shutil.rmtree(folder)
