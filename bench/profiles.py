"""--profile beside `perf record --call-graph dwarf`, on a compiler, Python and a database."""

import json
import math
import re
import resource
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness import PROGRAMS, Figure, Furrow, Lttng, race

RATE = 997
PAIRS = 15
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
    return {"g++": compiler, "Python": ["/usr/bin/python3", "-c", PYTHON], "SQLite": ["sqlite3", ":memory:", SQL]}


def usual_name(name: str) -> str:
    """The two choose differently among the names of one function, and perf gives no parameters."""
    name = re.sub(r"(?<=\w)\(.*|@.*|^_+(GI_+|libc_)?", "", name)
    return name.replace("memmove", "memcpy").replace("cfree", "free")


def perf_stacks(furrow: Furrow, data: Path) -> list[list[str]]:
    """The names in each sample, innermost first."""
    text = furrow.run("perf", "script", "--input", data, "--fields=ip,sym", "--no-inline", "--max-stack=1024")
    return [re.findall(r"^\s*\w+ (.*)", sample, re.M) or ["[unknown]"] for sample in text.strip("\n").split("\n\n")]


def largest_difference(ours: Counter[str], theirs: Counter[str], our_total: int, their_total: int) -> float:
    """Between the shares of the ten named functions that either puts first, in standard errors."""
    largest = 0.0
    for name, _ in ours.most_common(10) + theirs.most_common(10):
        share = (ours[name] + theirs[name]) / (our_total + their_total)
        error = math.sqrt(share * (1 - share) * (1 / our_total + 1 / their_total))
        largest = max(largest, abs(ours[name] / our_total - theirs[name] / their_total) / error)
    return largest


def times_of(furrow: Furrow, *command: object) -> tuple[float, float]:
    """Elapsed, and on processors: that of the recorder too, and in the kernel too."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    furrow.run(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def added_times(furrow: Furrow, name: str, command: list[object]) -> Iterator[Figure]:
    """A shared machine drifts by more than a profile costs, so each run is compared with the one next to it."""
    pairs = [(times_of(furrow, "furrow", "record", "--profile", "-o", furrow.fresh("trace"), "--", *command),
              times_of(furrow, *command)) for _ in range(PAIRS)]
    for index, kind in enumerate(["elapsed", "processor"]):
        ratio = statistics.median(profiled[index] / alone[index] for profiled, alone in pairs)
        yield Figure(f"{name}: {kind} time added", "%", 100 * (ratio - 1))


def compare(furrow: Furrow, name: str, command: list[object]) -> Iterator[Figure]:
    trace, data = furrow.fresh("trace"), furrow.fresh("perf")
    furrow.run("furrow", "record", "--profile", "-o", trace, "--", *command)
    furrow.run("perf", "record", "--call-graph=dwarf", "--event=task-clock:u", f"--freq={RATE}", "-o", data, "--", *command)
    cpu = json.loads(furrow.run("furrow", "report", "cpu", "--json", "--top=all", trace))
    stacks = perf_stacks(furrow, data)

    # perf does not tell stripped functions apart, was asked for no samples of the kernel, and has no helper.
    ours: Counter[str] = Counter()
    for row in cpu["functions"]:
        ours["(kernel)" if "libfurrow" in (row["binary"] or "") else usual_name(row["name"])] += row["samples"]
    our_total = cpu["samples"] - ours.pop("(kernel)", 0)
    named = Counter({function: count for function, count in ours.items() if "+0x" not in function})
    theirs = Counter(usual_name(stack[0]) for stack in stacks if stack[0] != "[unknown]")
    yield Figure(f"{name}: top ten functions, largest difference", "std. err.", largest_difference(named, theirs, our_total, len(stacks)))

    # A stripped program's main() has no name, but its caller has.
    whole = sum(node["samples"] for node in cpu["tree"] if node["name"] == "__libc_start_call_main")
    yield Figure(f"{name}: stacks that reach main", "%", 100 * whole / cpu["samples"],
                 100 * sum("__libc_start_call_main" in stack for stack in stacks) / len(stacks), "perf", True)
    yield race(f"{name}: the report", "s", lambda: furrow.seconds("furrow", "report", "cpu", trace),
               lambda: furrow.seconds("perf", "report", "--stdio", "--no-inline", "--input", data), "perf", rounds=2)
    yield from added_times(furrow, name, command)


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    for name, command in commands().items():
        yield from compare(furrow, name, command)
    copying = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=2000000", "status=none"]
    yield from added_times(furrow, "Nothing but system calls", copying)
