"""Programs, commands and collectors whose CLOCK_MONOTONIC is shifted against each other's."""

import os
import re
import signal
import time

import pytest

from harness import counted, eventually, needs_root

pytestmark = [
    needs_root,
    pytest.mark.skipif(not os.path.exists("/proc/self/ns/time"), reason="no time namespaces"),
]
SHIFT = 100_000
SHIFTED = ["unshare", "--time", "--fork", f"--monotonic={SHIFT}"]


def seconds_of(furrow, trace):
    listing = furrow.run("babeltrace2", "--clock-cycles", trace).stdout
    return [int(cycles) / 1e9 for cycles in re.findall(r"^\[(\d+)\]", listing, re.M)]


@pytest.mark.parametrize("clock", [[], ["--clock=monotonic"]], ids=["counter", "monotonic"])
@pytest.mark.parametrize("is_session_shifted", [True, False])
def test_all_keep_to_the_clock_of_the_sessions_creator(furrow, clock, is_session_shifted):
    creator, others = (SHIFTED, []) if is_session_shifted else ([], SHIFTED)
    start = time.monotonic()
    furrow.run(*creator, furrow.command, "create", "s", "-o", "out", *clock)
    furrow("enable-event", "load:*")
    furrow("start")
    furrow.run(*others, furrow.load, "writer=1", "emit=5")
    first = furrow.status()["collector_pid"]
    os.kill(first, signal.SIGKILL)
    eventually(
        lambda: f'"collector_pid": {first},'
        not in furrow.run(*others, furrow.command, "status", "--json").stdout
    )
    furrow.run(*creator, furrow.load, "writer=2", "emit=5")
    furrow("destroy")
    trace = furrow.folder / "out"
    assert (furrow.sequences(trace), furrow.discarded(trace)) == ({1: counted(5), 2: counted(5)}, 0)
    times = [seconds - SHIFT * is_session_shifted for seconds in seconds_of(furrow, trace)]
    assert start < times[0] < times[4] < times[5] < times[-1] < time.monotonic()
