"""Programs that were not built for Furrow."""

import platform
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from events import EVENTS, IDS, cost
from harness import Figure, Furrow, Lttng, race


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    stock = lttng.build("cost.c")
    yield race(
        "A binary built against LTTng, four fields",
        "ns",
        cost(furrow, stock, "mixed", IDS),
        cost(lttng, stock, "mixed", IDS),
    )

    def recorded(program: Path, option: str, *arguments: object) -> Callable[[], float]:
        def once() -> float:
            trace = furrow.fresh("trace")
            # The rare events that describe the process are left out, so that the count can be exact.
            rare = "lttng_ust_statedump:*,furrow_process:*,furrow_memory:resident,furrow_memory:unreachable"
            options = (option, "--lossless", "-x", rare, "-o", trace)
            nanoseconds = float(furrow.run(furrow.command, "record", *options, program, EVENTS, *arguments))
            # The check for leaks stays, since its bookkeeping is a part of the cost.
            furrow.verify_and_remove(trace, 2 * EVENTS + (2 if option == "--memory" else 0))
            return nanoseconds

        return once

    calls = furrow.build("calls.c", "-finstrument-functions", package=None)

    def uftrace(*words: object) -> Callable[[], float]:
        def once() -> float:
            trace = lttng.fresh("uftrace")
            nanoseconds = float(lttng.run("uftrace", "record", "--no-libcall", "-d", trace, *words, EVENTS))
            # It says nothing if it has patched nothing. Each entry and each exit takes 16 bytes.
            if sum(file.stat().st_size for file in trace.glob("*.dat")) < 32 * EVENTS:
                raise RuntimeError("uftrace has not recorded every call")
            shutil.rmtree(trace)
            return nanoseconds

        return once

    ours = recorded(calls, "--functions")
    yield race("A function's entry and exit", "ns", ours, uftrace(calls), peer="uftrace")
    if platform.machine() == "x86_64":
        plain = furrow.build("calls.c", package=None)
        ours = recorded(plain, "--call=work")
        yield race("The same, patched in", "ns", ours, uftrace("-P", "work", plain), peer="uftrace -P")

    allocations = furrow.build("allocations.c", package=None)

    def heaptrack(depth: int) -> Callable[[], float]:
        def once() -> float:
            printed = lttng.run("heaptrack", "-o", lttng.fresh("heaptrack"), allocations, EVENTS, depth)
            return float(re.findall(r"^[\d.]+$", printed, re.M)[0])

        return once

    for depth in (5, 25):
        ours = recorded(allocations, "--memory", depth)
        yield race(f"malloc and free, {depth} frames deep", "ns", ours, heaptrack(depth), peer="heaptrack")
