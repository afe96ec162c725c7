"""What sampled allocations cost programs that do little else than allocate."""

import shutil
import statistics
from collections.abc import Iterator

from harness import Figure, Furrow, Lttng, race

PAIRS = 41
LUA_TREES = """
local function tree(depth) if depth == 0 then return {} end return {tree(depth - 1), tree(depth - 1)} end
local start = os.clock()
for round = 1, 20 do tree(14) end
print(os.clock() - start)
"""
PYTHON_DOCUMENTS = """
import json, time
text = json.dumps([{"name": f"customer {n}", "orders": list(range(1000, 1020))} for n in range(1000)])
start = time.process_time()
for _ in range(50):
    json.dumps(json.loads(text))
print(time.process_time() - start)
"""


def measure(furrow: Furrow, _lttng: Lttng) -> Iterator[Figure]:
    def recorded(*command: object) -> float:
        trace = furrow.fresh("trace")
        printed = furrow.run(furrow.command, "record", "--sample-memory", "-o", trace, "--", *command)
        shutil.rmtree(trace)
        return float(printed)

    def slowdown(name: str, *command: object) -> Figure:
        """The difference is smaller than the noise of one run, so this is the median of many pairs."""
        ratios = [recorded(*command) / float(furrow.run(*command)) for _ in range(PAIRS)]
        return Figure(f"--sample-memory, {name}", "% slower", 100 * (statistics.median(ratios) - 1))

    yield slowdown("maps of strings in C++", furrow.build("documents.cpp", package=None), 15_000)
    yield slowdown("binary trees in Lua", "lua5.4", "-e", LUA_TREES)
    python = ("env", "PYTHONMALLOC=malloc", "/usr/bin/python3", "-c", PYTHON_DOCUMENTS)
    yield slowdown("JSON in Python on malloc()", *python)
    loop = (furrow.build("allocations.c", package=None), 10_000_000, 5)
    yield race("--sample-memory, only malloc and free", "ns", lambda: recorded(*loop),
               lambda: float(furrow.run(*loop)), peer="untraced")
