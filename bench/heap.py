"""What sampled allocations cost programs that do little else than allocate."""

import os
import shutil
import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from harness import Figure, Furrow, Lttng, race

PAIRS = 21
LUA_TREES = """
local function tree(depth) if depth == 0 then return {} end return {tree(depth - 1), tree(depth - 1)} end
local start = os.clock()
for round = 1, 30 do tree(14) end
print(os.clock() - start)
"""
PYTHON_DOCUMENTS = """
import json, time
text = json.dumps([{"name": f"customer {n}", "orders": list(range(1000, 1020))} for n in range(1000)])
start = time.process_time()
for _ in range(100):
    json.dumps(json.loads(text))
print(time.process_time() - start)
"""


def measure(furrow: Furrow, _lttng: Lttng) -> Iterator[Figure]:
    one_cpu = ("taskset", "--cpu-list", max(os.sched_getaffinity(0)))

    def recorded(*command: object) -> float:
        trace = furrow.fresh("trace")
        printed = furrow.run(furrow.command, "record", "--sample-memory", "-o", trace, "--", *command)
        shutil.rmtree(trace)
        return float(printed)

    def slowdown(name: str, *command: object) -> Figure:
        """A shared machine's speed drifts by more than the difference. So the two runs of a pair share one
        CPU at the same time, and each prints its own processor time."""
        ratios = []
        with ThreadPoolExecutor(1) as pool:
            for _ in range(PAIRS):
                plain = pool.submit(furrow.run, *one_cpu, *command)
                ratios.append(recorded(*one_cpu, *command) / float(plain.result()))
        return Figure(f"--sample-memory, {name}", "% slower", 100 * (statistics.median(ratios) - 1))

    yield slowdown("maps of strings in C++", furrow.build("documents.cpp", package=None), 40_000)
    yield slowdown("binary trees in Lua", "lua5.4", "-e", LUA_TREES)
    python = ("env", "PYTHONMALLOC=malloc", "/usr/bin/python3", "-c", PYTHON_DOCUMENTS)
    yield slowdown("JSON in Python on malloc()", *python)
    loop = (furrow.build("allocations.c", package=None), 10_000_000, 5)
    yield race("--sample-memory, only malloc and free", "ns", lambda: recorded(*loop),
               lambda: float(furrow.run(*loop)), peer="untraced")
