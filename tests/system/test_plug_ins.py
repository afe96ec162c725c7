"""LTTng's clock and getcpu plug-ins."""

import re
import time

import pytest

from harness import not_sanitized
from test_binaries import BARE, LIBRARIES, build, program

pytestmark = not_sanitized

CLOCK = "LTTNG_UST_CLOCK_PLUGIN"
SHIPPED = ["-e", "shipped:*", *BARE]


def plug_in(furrow, step=1):
    return str(build(furrow, "plug_in.c", "-shared", "-fPIC", f"-DSTEP={step}", *LIBRARIES))


def cycles(furrow, trace):
    return [
        int(line[1:21]) for line in furrow.run("babeltrace2", "--clock-cycles", trace).stdout.splitlines()
    ]


def test_a_clock(furrow):
    trace, _ = furrow.record(program(furrow), "round", options=SHIPPED, env={CLOCK: plug_in(furrow)})
    assert cycles(furrow, trace) == [5001, 5002, 5003, 5004, 5005]
    assert abs(float(furrow.lines(trace)[0][1:20]) - time.time()) < 60
    details = furrow.run("babeltrace2", trace, "-c", "sink.text.details").stdout
    for fact in ["Name: test_clock", 'It says "tick"', "(Hz): 1000", "01234567-89ab-4def-8123-456789abcdef"]:
        assert fact in details
    assert furrow("view", trace).stdout == furrow.run("babeltrace2", trace).stdout


def test_a_clock_that_stands_still_with_a_program_built_for_furrow(furrow):
    own = furrow.build("plug_in.c", "-shared", "-fPIC", "-DSTEP=0")
    settings = {CLOCK: str(own), "LTTNG_UST_GETCPU_PLUGIN": str(own)}
    trace, _ = furrow.record(furrow.load, "emit=100", options=["-e", "load:*"], env=settings)
    assert cycles(furrow, trace) == 100 * [5000]


def test_sessions_take_the_clock_of_the_session_daemon(furrow):
    settings = {CLOCK: plug_in(furrow)}
    built = program(furrow)
    daemon = furrow.spawn("lttng-sessiond", "--verbose", env=settings, stderr=-1)
    daemon.stderr.readline()
    trace = furrow.start(("enable-event", "shipped:*"))
    furrow.run(built, "round")
    furrow.run(built, "round", env=settings)
    assert f"while it lacked the session's {CLOCK}" in furrow("stop").stderr
    assert cycles(furrow, trace) == [5001, 5002, 5003, 5004, 5005]


def test_a_clock_that_cannot_be_used(furrow):
    result = furrow("record", "true", env={CLOCK: "absent.so"}, status=1)
    assert "cannot use the clock plug-in absent.so: absent.so: cannot open" in result.stderr
    result = furrow("create", env={CLOCK: "libm.so.6"}, status=1)
    assert "undefined symbol: lttng_ust_clock_plugin_init" in result.stderr
    _, result = furrow.record("env", f"{CLOCK}={plug_in(furrow)}", program(furrow), "round")
    assert "is not used: the session was created without it" in result.stderr


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_cpu_numbers(furrow, is_rebuilt):
    command = [furrow.load, "emit=5"] if is_rebuilt else [program(furrow), "round"]
    options = ["-e", "load:*", *SHIPPED]
    trace, _ = furrow.record(*command, options=options, env={"LTTNG_UST_GETCPU_PLUGIN": plug_in(furrow)})
    assert [int(re.search(r"cpu_id = (\d+)", line)[1]) for line in furrow.lines(trace)] == [
        40,
        41,
        42,
        40,
        41,
    ]
    _, result = furrow.record(*command, env={"LTTNG_UST_GETCPU_PLUGIN": "absent.so"})
    assert "LTTNG_UST_GETCPU_PLUGIN is not in effect: absent.so" in result.stderr
