"""--profile leaves a program's signals and stacks as they were."""

import pytest

from harness import not_sanitized
from profiles import METHODS, profile, report

pytestmark = not_sanitized


def habits(furrow):
    return furrow.build("signal_habits.c", "-Wl,-z,now", package=None)


@pytest.mark.parametrize("method", METHODS)
def test_a_wait_takes_little_stack(furrow, method):
    trace, result = profile(furrow, habits(furrow), "fiber", method=method)
    # docs/guest.md states this figure.
    assert int(result.stdout) <= 2400
    assert "the socket to 127.0.0.1:" in furrow("view", trace).stdout


@pytest.mark.parametrize("habit, warning", [
    ("masked-fiber", None), ("deep-handler", None), ("sysv", "uses SIGURG"), ("sigwait", "uses SIGURG"),
    ("urgent-data", "uses SIGURG"), ("small-signal-stack", "too small a signal stack")])
def test_ticks_do_no_harm(furrow, habit, warning):
    furrow.run(habits(furrow), habit)
    said = profile(furrow, habits(furrow), habit, method="timers")[1].stderr
    assert warning in said if warning else "no samples" not in said


@pytest.mark.parametrize("habit", ["busy-handler", "c-threads"])
def test_ticks_reach_all_code(furrow, habit):
    cpu = report(furrow, "cpu", profile(furrow, habits(furrow), habit, method="timers")[0])
    assert cpu["functions"][0]["name"] == "compute" and cpu["functions"][0]["self_ns"] > 50e6
