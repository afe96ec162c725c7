"""Reading LTTng's trace beside babeltrace2. Files are in the page cache; output is thrown away."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from harness import Figure, Furrow, Lttng, race

EVENTS = 2_000_000
THREADS = 2
SEARCH = '--filter=share < 0.0 || path == "none"'


def record(furrow: Furrow, lttng: Lttng, events: int) -> Path:
    program = lttng.build("cost.c")
    with lttng.session(contexts=("vpid", "vtid")) as trace:
        # Each thread makes two passes.
        lttng.run(program, "mixed", events // THREADS // 2, THREADS)
    found = json.loads(furrow.run(furrow.command, "info", "--json", trace))["events"]
    if found != events:
        raise RuntimeError(f"{trace} holds {found} events, not {events}")
    return trace


def milliseconds(furrow: Furrow, *words: object) -> float:
    """The best of a few runs, which are too short for one to tell much."""
    return 1e3 * min(furrow.seconds(furrow.command, *words) for _ in range(3))


def peak_mib(furrow: Furrow, *words: object) -> float:
    report = furrow.fresh("peak")
    furrow.seconds("time", "--format=%M", f"--output={report}", furrow.command, *words)
    return int(report.read_text()) / 1024


def near_the_end(furrow: Furrow, trace: Path) -> str:
    end = json.loads(furrow.run(furrow.command, "info", "--json", "--quick", trace))["end_ns"]
    return "--begin={}.{:09}".format(*divmod(end - 100_000, 10**9))


def against_babeltrace(furrow: Furrow, lttng: Lttng, trace: Path) -> Iterator[Figure]:
    def against(name: str, ours: list[str], theirs: list[str]) -> Figure:
        return race(name, "ms", lambda: milliseconds(furrow, *ours, trace),
                    lambda: 1e3 * lttng.seconds("babeltrace2", trace, *theirs), peer="babeltrace2", rounds=3)

    yield against(f"Searching {EVENTS:,} events", ["view", SEARCH], ["-c", "sink.utils.dummy"])
    yield against("Printing them", ["view"], [])
    yield against("Counting them", ["info"], ["-c", "sink.utils.counter", "-p", "step=+0"])
    begin = near_the_end(furrow, trace)
    yield against("Printing the last 0.1 ms", ["view", begin], [begin])
    for name in ("jsonl", "csv"):
        yield Figure(f"Printing them as {name}", "ms", milliseconds(furrow, "view", f"--format={name}",
                                                                    trace))


def at_ten_times(furrow: Furrow, small: Path, large: Path) -> Iterator[Figure]:
    jobs = {"Searching": ["view", SEARCH], "Printing": ["view"], "Time span": ["info", "--quick"]}
    for name, words in jobs.items():
        yield Figure(f"{name}, ten times the events", "ms", milliseconds(furrow, *words, large),
                     milliseconds(furrow, *words, small), peer="at a tenth")
    ends = [milliseconds(furrow, "view", near_the_end(furrow, trace), trace) for trace in (large, small)]
    yield Figure("The last 0.1 ms, ten times the events", "ms", ends[0], ends[1], peer="at a tenth")
    yield Figure("Peak memory of printing, ten times the events", "MiB", peak_mib(furrow, "view", large),
                 peak_mib(furrow, "view", small), peer="at a tenth")


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    small = record(furrow, lttng, EVENTS)
    yield from against_babeltrace(furrow, lttng, small)
    large = record(furrow, lttng, 10 * EVENTS)
    yield from at_ten_times(furrow, small, large)
    for trace in (small, large):
        shutil.rmtree(trace)
