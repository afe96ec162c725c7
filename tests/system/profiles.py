"""What the tests of --profile share."""

import json

import pytest

METHODS = ["kernel", "timers"]


def launcher(furrow, method):
    """What to put before a command so that its profile is taken that way."""
    if method == "timers":
        return [furrow.build("without_perf.c", package=None)]
    if "refuses" in furrow("doctor", status=None).stdout:
        pytest.skip("the kernel refuses perf_event_open")
    return []


def profile(furrow, *command, method="kernel", options=("--profile",)):
    """Returns the trace and the finished `furrow record`."""
    trace = furrow.fresh("trace")
    return trace, furrow.run(
        *launcher(furrow, method), furrow.command, "record", "-o", trace, *options, "--", *command
    )


def requests_program(furrow):
    return furrow.build("slow_requests.c", package="furrow")


def busy(furrow, *flags):
    return furrow.build("busy.c", *flags, package=None)


def report(furrow, kind, trace):
    return json.loads(furrow("report", kind, "--json", "--top=all", trace).stdout)


def slow_requests(furrow, trace):
    [kind] = report(furrow, "ranges", trace)["ranges"]
    for request in kind["slowest"]:
        assert sum(cause["ns"] for cause in request["causes"]) == request["duration_ns"]
    return {request["fields"].get("cause"): request for request in reversed(kind["slowest"])}


def functions(stack):
    return [frame["function"] for frame in stack]
