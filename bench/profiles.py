"""--profile beside `perf record --call-graph dwarf`, on a compiler, Python and a database."""

import json
import math
import re
import resource
import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import PROGRAMS, Figure, Furrow, Lttng, race

RATE = 997
PAIRS = 7
PYTHON = """
import json, re
text = json.dumps([{"id": n, "name": str(n) * 3, "tags": list(range(n % 9))} for n in range(3000)])
for _ in range(500):
    rows = sorted(json.loads(text), key=lambda row: row["name"])
    sum(len(re.findall("1+", row["name"])) for row in rows)
"""
SQL = """
create table t as with recursive n(i) as (select 1 union all select i + 1 from n limit 1200000)
    select i, i * 7919 % 10007 as k, hex(i * 31) as name from n;
create index by_key on t(k, name);
select count(*), max(a.name) from t a join t b on a.k = b.i where a.name like '%3%';
select count(*) from (select name from t group by name order by sum(k));
"""


def commands() -> dict[str, list[object]]:
    compiler = ["g++", "-std=c++20", "-O2", "-S", "-o", "/dev/null", PROGRAMS / "compiled.cpp"]
    return {
        "g++": compiler,
        "Python": ["/usr/bin/python3", "-c", PYTHON],
        "SQLite": ["sqlite3", ":memory:", SQL],
    }


def usual_name(name: str) -> str:
    """The two choose differently among a function's names. perf gives clones a suffix, and no parameters."""
    name = re.sub(r"(?<=\w)\(.*|@.*|\.(constprop|isra|part|cold|lto_priv)\b.*|^_+(GI_+|libc_)?", "", name)
    return name.replace("memmove", "memcpy").replace("cfree", "free")


def perf_stacks(furrow: Furrow, data: Path) -> list[list[str]]:
    """The names in each sample, innermost first."""
    text = furrow.run("perf", "script", "--input", data, "--fields=ip,sym", "--no-inline", "--max-stack=1024")
    return [
        re.findall(r"^\s*\w+ (.*)", sample, re.M) or ["[unknown]"]
        for sample in text.strip("\n").split("\n\n")
    ]


def largest_difference(ours: Counter[str], theirs: Counter[str], our_total: int, their_total: int) -> float:
    """Between the shares of the ten named functions that either puts first, in standard errors."""
    largest = 0.0
    for name, _ in ours.most_common(10) + theirs.most_common(10):
        share = (ours[name] + theirs[name]) / (our_total + their_total)
        error = math.sqrt(share * (1 - share) * (1 / our_total + 1 / their_total))
        largest = max(largest, abs(ours[name] / our_total - theirs[name] / their_total) / error)
    return largest


def record(furrow: Furrow, trace: Path, command: list[object]) -> float:
    """Returns the recorder's processor time, in percent of the program's."""
    times, before = furrow.fresh("times"), resource.getrusage(resource.RUSAGE_CHILDREN)
    furrow.run(
        "furrow", "record", "--profile", "-o", trace, "--", "time", "-o", times, "-f", "%U %S", *command
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    both = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return 100 * (both / sum(map(float, times.read_text().split())) - 1)


def in_pairs(furrow: Furrow, measure: Callable[..., float], *command: object) -> list[tuple[float, float]]:
    """Profiled, and alone."""
    return [
        (
            measure("furrow", "record", "--profile", "-o", furrow.fresh("trace"), "--", *command),
            measure(*command),
        )
        for _ in range(PAIRS)
    ]


def compare(furrow: Furrow, name: str, command: list[object]) -> Iterator[Figure]:
    trace, data = furrow.fresh("trace"), furrow.fresh("perf")
    yield Figure(f"{name}: the recorder's processor time", "%", record(furrow, trace, command))
    furrow.run(
        "perf",
        "record",
        "--call-graph=dwarf",
        "--event=task-clock:u",
        f"--freq={RATE}",
        "-o",
        data,
        "--",
        *command,
    )
    cpu = json.loads(furrow.run("furrow", "report", "cpu", "--json", "--top=all", trace))
    stacks = perf_stacks(furrow, data)

    # perf does not tell stripped functions apart, was asked for no samples of the kernel, and has no helper.
    ours: Counter[str] = Counter()
    for row in cpu["functions"]:
        ours["(kernel)" if "libfurrow" in (row["binary"] or "") else usual_name(row["name"])] += row[
            "samples"
        ]
    our_total = cpu["samples"] - ours.pop("(kernel)", 0)
    named = Counter({function: count for function, count in ours.items() if "+0x" not in function})
    theirs = Counter(usual_name(stack[0]) for stack in stacks if stack[0] != "[unknown]")
    yield Figure(
        f"{name}: top ten functions, largest difference",
        "std. err.",
        largest_difference(named, theirs, our_total, len(stacks)),
    )

    # A stripped program's main() has no name, but its caller has.
    whole = sum(node["samples"] for node in cpu["tree"] if node["name"] == "__libc_start_call_main")
    yield Figure(
        f"{name}: stacks that reach main",
        "%",
        100 * whole / cpu["samples"],
        100 * sum("__libc_start_call_main" in stack for stack in stacks) / len(stacks),
        "perf",
        True,
    )
    yield race(
        f"{name}: the report",
        "s",
        lambda: furrow.seconds("furrow", "report", "cpu", trace),
        lambda: furrow.seconds("perf", "report", "--stdio", "--no-inline", "--input", data),
        "perf",
        rounds=2,
    )
    helper = sum(row["samples"] for row in cpu["functions"] if "libfurrow" in (row["binary"] or ""))
    yield Figure(f"{name}: samples in the helper", "%", 100 * helper / cpu["samples"])


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    for name, command in commands().items():
        yield from compare(furrow, name, command)
    copying = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=2000000", "status=none"]
    pairs = in_pairs(furrow, furrow.seconds, *copying)
    yield Figure(
        "Nothing but system calls: time added",
        "%",
        100 * statistics.median(ours / alone - 1 for ours, alone in pairs),
    )
    # Two runs of one program differ by more than a profile costs, so each part is measured within a run.
    pairs = in_pairs(
        furrow, lambda *command: float(furrow.run(*command)), furrow.build("interruptions.c", package=None)
    )
    yield Figure(
        "Time in the interrupts that take samples",
        "%",
        statistics.median(ours - alone for ours, alone in pairs),
    )
