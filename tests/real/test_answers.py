"""Furrow's reports of real programs agree with those of heaptrack, Valgrind and uftrace."""

import re
from collections import Counter

import pytest

from comparison import copies, trial  # noqa: F401
from scripted_traces import report

QUERY = """with recursive n(x) as (select 1 union all select x + 1 from n where x < 50000)
           select length(group_concat(x)) from n"""
COMMANDS = {
    "sqlite": ["sqlite3", ":memory:", QUERY],
    "gawk": ["gawk", "BEGIN { for (n = 0; n < 50000; ++n) seen[n] = n n; print length(seen) }"],
    "lua": ["lua5.4", "-e", "local t = {} for n = 1, 50000 do t[n] = {n} end print(#t)"],
}


@pytest.fixture
def furrow(trial):  # noqa: F811
    return trial.furrow


def number(text):
    return int(text.replace(",", ""))


def memory_of(furrow, command):
    return report(furrow, "memory", furrow.record(*command, options=["--memory"])[0])


@pytest.mark.parametrize("name", COMMANDS)
def test_the_heap_is_valgrinds(furrow, name):
    memory = memory_of(furrow, COMMANDS[name])
    summary = furrow.run("valgrind", "--run-libc-freeres=no", *COMMANDS[name]).stderr
    live_bytes, live_blocks = map(
        number, re.search(r"in use at exit: (\S+) bytes in (\S+)", summary).groups()
    )
    calls, total = map(
        number, re.search(r"heap usage: (\S+) allocs, \S+ frees, (\S+) bytes", summary).groups()
    )
    # The programs see other environments, which some of them copy.
    assert memory["allocations"] == pytest.approx(calls, rel=0.001, abs=50)
    assert memory["allocated_bytes"] == pytest.approx(total, rel=0.005)
    assert memory["live_blocks"] == pytest.approx(live_blocks, rel=0.001, abs=2)
    assert memory["live_bytes"] == pytest.approx(live_bytes, rel=0.005, abs=100)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_peak_is_heaptracks(furrow, name):
    memory = memory_of(furrow, COMMANDS[name])
    furrow.run("heaptrack", "--output", "heap", *COMMANDS[name])
    (recording,) = furrow.folder.glob("heap.*")
    summary = furrow.run("heaptrack_print", recording).stdout
    size, unit = re.search(r"peak heap memory consumption: ([\d.]+)(\w)", summary).groups()
    # heaptrack brings libstdc++, whose emergency pool it counts, and prints three digits.
    peak = float(size) * {"K": 1e3, "M": 1e6}[unit] - 72704
    assert memory["peak_bytes"] == pytest.approx(peak, rel=0.01)
    calls = int(re.search(r"calls to allocation functions: (\d+)", summary)[1])
    assert memory["allocations"] == pytest.approx(calls, rel=0.001, abs=50)


def test_resident_memory_is_the_kernels(furrow):
    script = (
        "t = {} for n = 1, 1000000 do t[n] = {n} end print(io.open('/proc/self/status'):read('a')) os.exit(0)"
    )
    trace, result = furrow.record("lua5.4", "-e", script, options=["--memory"])
    told = 1024 * sum(map(int, re.findall(r"Rss(?:Anon|File):\s*(\d+)", result.stdout)))
    assert report(furrow, "memory", trace)["resident_peak_bytes"] == pytest.approx(told, rel=0.05)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_calls_are_uftraces(furrow, level):
    """The program is zlib's example that counts Huffman codes, which recurses deeply."""
    source = "/usr/share/doc/zlib1g-dev/examples/enough.c"
    furrow.run("gcc", level, "-g", "-finstrument-functions", source, "-o", "enough")
    command = ["./enough", "30", "6", "10"]
    functions = report(furrow, "functions", furrow.record(*command, options=["--functions"])[0])
    furrow.run("uftrace", "record", "--no-libcall", "--no-event", *command)
    path, theirs = [], Counter()
    for line in furrow.run("uftrace", "dump").stdout.splitlines():
        if entry := re.search(r"\[entry\] (\w+)\(\w+\) depth: (\d+)", line):
            path[int(entry[2]):] = [entry[1]]
            theirs[tuple(path)] += 1
    ours = Counter()
    for node in functions["tree"]:
        path[node["depth"]:] = [node["name"]]
        ours[tuple(path)] += node["calls"]
    assert ours == theirs and functions["calls"] > 10000
