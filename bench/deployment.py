"""Streaming to a relay, triggers that do not match, counts, and Python's log records."""

import contextlib
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from events import EVENTS, IDS, cost
from harness import PROGRAMS, ROUNDS, Figure, Furrow, Lttng, Tracer, race

FILTER = "--filter=number == -1 || status == 404"
RECORDS = 50_000


@contextlib.contextmanager
def relay(lttng: Lttng) -> Iterator[tuple[str, Path]]:
    """Yields its URL and its output folder."""
    with contextlib.ExitStack() as stack:
        ports = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(3)
        ]
    output = lttng.fresh("relayed")
    options = [
        f"--{name}-port=tcp://127.0.0.1:{port}" for name, port in zip(("control", "data", "live"), ports)
    ]
    with subprocess.Popen(
        ["lttng-relayd", f"--output={output}", *options], env=lttng.env, stderr=subprocess.DEVNULL
    ) as daemon:
        try:
            time.sleep(1)
            yield f"net://127.0.0.1:{ports[0]}:{ports[1]}", output
        finally:
            daemon.terminate()


def streaming_rate(tracer: Tracer, program: Path, url: str, output: Path) -> float:
    """Millions of events a second, until the relay has written all."""
    events = 6 * EVENTS
    with tracer.session(contexts=IDS, url=url):
        start = time.perf_counter()
        tracer.run(program, "mixed", events // 2, 1)
        tracer.run("lttng", "stop")
        seconds = time.perf_counter() - start
    tracer.verify_and_remove(next(output.iterdir()), events)
    return events / seconds / 1e6


def with_trigger(tracer: Tracer, measure: Callable[[], float]) -> Callable[[], float]:
    def one_round() -> float:
        tracer.run(
            "lttng",
            "add-trigger",
            "--name=rare",
            "--condition=event-rule-matches",
            "--type=user",
            "--name=bench:*",
            FILTER,
            "--action=notify",
        )
        try:
            return measure()
        finally:
            tracer.run("lttng", "remove-trigger", "rare")

    return one_round


def log_cost(tracer: Tracer, part: str) -> Callable[[], float]:
    def one_round() -> float:
        trace = tracer.fresh("trace")
        tracer.run("lttng", "create", trace.name, f"--output={trace}")
        try:
            tracer.run(
                "lttng", "enable-channel", "-u", "lttng_python_channel", "--subbuf-size=4M", "--num-subbuf=4"
            )
            tracer.run("lttng", "enable-event", "--python", "bench")
            tracer.run("lttng", "start")
            nanoseconds = float(tracer.run("/usr/bin/python3", "-B", PROGRAMS / "log.py", part, RECORDS))
        finally:
            tracer.run("lttng", "destroy", trace.name)
        tracer.verify_and_remove(trace, 0 if part == "nothing" else RECORDS)
        return nanoseconds

    return one_round


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    ours, theirs = furrow.build("cost.c"), lttng.build("cost.c")
    with relay(lttng) as (url, output):
        rates = [
            (streaming_rate(furrow, ours, url, output), streaming_rate(lttng, theirs, url, output))
            for _ in range(3)
        ]
    shutil.rmtree(output)
    yield Figure(
        "Lossless streaming over loopback, four fields",
        "million/s",
        max(pair[0] for pair in rates),
        max(pair[1] for pair in rates),
        more_is_better=True,
    )

    def unrecorded(tracer: Tracer, program: Path) -> Callable[[], float]:
        return with_trigger(tracer, lambda: float(tracer.run(program, "mixed", EVENTS, 1)))

    yield race(
        "A trigger that does not match",
        "ns",
        unrecorded(furrow, ours),
        cost(furrow, ours, "mixed", IDS, rule=[FILTER], kept=0),
        peer="rejected event",
        rounds=5,
    )
    yield race(
        "A trigger that does not match", "ns", unrecorded(furrow, ours), unrecorded(lttng, theirs), rounds=3
    )
    yield race(
        "A recorded event, with such a trigger",
        "ns",
        with_trigger(furrow, cost(furrow, ours, "mixed", IDS)),
        cost(furrow, ours, "mixed", IDS),
        peer="without",
        rounds=5,
    )

    def counted() -> float:
        furrow.run("lttng", "create", "counting", "--no-output")
        furrow.run("lttng", "add-map-channel", "counts")
        furrow.run("lttng", "start")
        action = ["--action=incr-map-value", "--session=counting", "--channel=counts", "--key={event_name}"]
        furrow.run(
            "lttng",
            "add-trigger",
            "--name=count",
            "--condition=event-rule-matches",
            "--name=bench:*",
            *action,
        )
        try:
            nanoseconds = float(furrow.run(ours, "mixed", EVENTS, 1))
            if f"{2 * EVENTS}" not in furrow.run("lttng", "show-maps").replace(",", ""):
                raise RuntimeError("the count is not exact")
            return nanoseconds
        finally:
            furrow.run("lttng", "remove-trigger", "count")
            furrow.run("lttng", "destroy", "counting")

    yield race(
        "A count in a map", "ns", counted, cost(furrow, ours, "mixed", IDS), peer="recorded event", rounds=5
    )

    yield race(
        "A Python log record, in the handler",
        "ns",
        log_cost(furrow, "handler"),
        log_cost(lttng, "handler"),
        rounds=3,
    )
    yield race("The whole call of Logger.info()", "ns", log_cost(furrow, "call"), log_cost(lttng, "call"))
    yield Figure(
        "The same with a handler that does nothing",
        "ns",
        min(log_cost(furrow, "nothing")() for _ in range(ROUNDS)),
    )
