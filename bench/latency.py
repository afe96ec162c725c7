"""How long single events take, in the first lap of a fresh buffer and after it."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from events import IDS
from harness import ROUNDS, Figure, Furrow, Lttng, Tracer

# A little more than 16 MiB holds, for either tracer.
EVENTS = 300_000
NAMES = [
    f"{measure}, {lap}"
    for lap in ("first lap", "later")
    for measure in ("Median", "99.9th percentile", "Worst")
]


def one_round(tracer: Tracer, program: Path) -> list[float]:
    with tracer.session(contexts=IDS) as trace:
        printed = tracer.run(program, "event", EVENTS)
    tracer.verify_and_remove(trace, 2 * EVENTS)
    return [float(word) for word in printed.split()]


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    """Each figure is the median of its rounds: the best would hide just what is asked for."""
    ours, theirs = furrow.build("latency.c"), lttng.build("latency.c")
    rounds = [
        (
            one_round(furrow, ours),
            one_round(lttng, theirs),
            [float(word) for word in furrow.run(ours, "nothing", EVENTS).split()],
        )
        for _ in range(ROUNDS)
    ]

    def typical(who: int, place: int) -> float:
        return statistics.median(each[who][place] for each in rounds)

    for place, name in enumerate(NAMES):
        yield Figure(name, "ns", typical(0, place), typical(1, place))
    for place, name in enumerate(NAMES[:3]):
        yield Figure(name.replace("first lap", "of the timing alone"), "ns", typical(2, place))
