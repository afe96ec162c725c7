"""Programs that were not built for Furrow."""

import shutil
from collections.abc import Iterator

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

    calls = furrow.build("calls.c", "-finstrument-functions", package=None)

    def ours() -> float:
        trace = furrow.fresh("trace")
        options = ("--functions", "--lossless", "-x", "lttng_ust_statedump:*", "-o", trace)
        nanoseconds = float(furrow.run(furrow.command, "record", *options, calls, EVENTS))
        furrow.verify_and_remove(trace, 2 * EVENTS)
        return nanoseconds

    def theirs() -> float:
        trace = lttng.fresh("uftrace")
        nanoseconds = float(lttng.run("uftrace", "record", "--no-libcall", "-d", trace, calls, EVENTS))
        shutil.rmtree(trace)
        return nanoseconds

    yield race("A function's entry and exit", "ns", ours, theirs, peer="uftrace")
