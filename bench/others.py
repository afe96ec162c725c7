"""Tracy and Quill, if OTHER_PEERS names a conda environment that has them."""

import os
from collections.abc import Iterator
from pathlib import Path

from events import EVENTS, cost
from harness import Figure, Furrow, Lttng, race


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    if "OTHER_PEERS" not in os.environ:
        print("  left out, since OTHER_PEERS is not set; see docs/performance.md")
        return
    prefix = Path(os.environ["OTHER_PEERS"]).resolve()
    ours = cost(furrow, furrow.build("cost.c"), "small")
    quill = lttng.build("others.cpp", "-std=c++17", f"-I{prefix}/include", package=None)
    yield race("One integer", "ns", ours, lambda: float(lttng.run(quill, EVENTS)), peer="Quill", rounds=5)

    tracy = lttng.build(
        "others.cpp",
        "-DTRACY_ENABLE",
        f"-I{prefix}/include",
        f"-I{prefix}/include/tracy",
        f"-L{prefix}/lib",
        f"-Wl,-rpath,{prefix}/lib",
        "-lTracyClient",
        package=None,
    )
    # Tracy listens and broadcasts, so it gets a network of its own.
    isolated = ("unshare", "--map-root-user", "--net", tracy, EVENTS)
    yield race("One integer", "ns", ours, lambda: float(lttng.run(*isolated)), peer="Tracy", rounds=5)
