"""Traces that are too long for the page cache, and sessions that are idle for long."""

import json
import os
import re
import signal
import time

import pytest

from faults import EVENTS, channel, in_own_mounts
from harness import ONE_CPU, counted, eventually, needs_root

# With its text, each event takes a kilobyte, in a lane and in the trace.
LARGE = "length=1000"
COUNT = 20_000


def count_events(furrow, trace):
    output = furrow.run("babeltrace2", trace, "-c", "sink.utils.counter", "-p", "step=+0").stdout
    return int(re.search(r"(\d+) Event message", output)[1])


def cached_mib(furrow, trace):
    files = [file for file in trace.rglob("*") if file.is_file()]
    return sum(map(int, furrow.run("fincore", "-bn", "--output=RES", *files).stdout.split())) >> 20


@pytest.mark.parametrize(
    "mode, more", [("lossless", []), ("discard", []), ("discard", ["--tracefile-size=1M"])]
)
def test_the_page_cache_holds_only_the_newest_part(furrow, mode, more):
    if furrow.run("stat", "--file-system", "--format=%T", ".").stdout.strip() in ("tmpfs", "ramfs"):
        pytest.skip("the folder of the tests is in memory")
    with furrow.session(channel(mode, *more, size="8M"), EVENTS) as trace:
        program = furrow.serve(LARGE)
        for _ in range(10):
            program(f"emit={COUNT}")
            furrow("status")
        eventually(lambda: cached_mib(furrow, trace) <= 48)
    assert count_events(furrow, trace) == 10 * COUNT


def test_a_collector_that_is_killed_among_large_packets(furrow):
    with furrow.session(channel("lossless", size="4M"), EVENTS) as trace:
        program = furrow.serve("length=200")
        for pause in range(8):
            collector = furrow.status()["collector_pid"]
            program.process.stdin.write(f"emit={COUNT}\n")
            program.process.stdin.flush()
            time.sleep(0.002 * pause)
            os.kill(collector, signal.SIGKILL)
            eventually(lambda: furrow.status()["collector_pid"] != collector)
            program.answer()
    assert furrow.sequences(trace) == {0: counted(8 * COUNT)}
    assert json.loads(furrow("info", "--json", trace).stdout)["events"] == 8 * COUNT


@pytest.mark.parametrize("kilobytes", [300, 700, 1200, 2500])
def test_a_lane_takes_at_most_four_times_the_memory_that_it_has_used(furrow, kilobytes):
    with furrow.session(channel("lossless", size="8M"), EVENTS) as trace:
        program = furrow.serve("length=950", wrapper=ONE_CPU)
        for _ in range(10):
            program(f"emit={kilobytes // 10}")
            furrow("status")
        rings = next((furrow.run_directory / "sessions" / trace.name).glob("buffers/*.0"))
        assert kilobytes < rings.stat().st_blocks / 2 < 4 * kilobytes + 600


MOUNTS = {
    "tmpfs": "mount -t tmpfs -o size=30M tmpfs disk",
    "ramfs": "mount -t ramfs ramfs disk",
    "overlay": "mkdir lower upper work; "
    "mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay disk",
    "ext4": "truncate --size=40M image; mkfs.ext4 -q image; mount -o loop image disk",
}


@needs_root
@pytest.mark.parametrize("kind", MOUNTS)
def test_large_packets_on_each_kind_of_file_system_until_it_is_full(furrow, kind):
    script = f"""mkdir disk; {MOUNTS[kind]} || exit 77
        furrow record --lossless -e 'load:*' -o disk/out "$0" {LARGE} emit={3 * COUNT} || true
        cp -r disk/out copy"""
    result = in_own_mounts(furrow, script, furrow.load, status=None)
    if result.returncode == 77:
        pytest.skip(f"{kind} cannot be mounted here")
    kept, lost = count_events(furrow, "copy"), furrow.discarded("copy")
    assert kept > COUNT and kept + lost == 3 * COUNT
    assert ("No space left on device" in result.stderr) == (lost > 0) == (kind in ("tmpfs", "ext4"))


def test_an_idle_collector_still_notices_everything(furrow):
    settling = 2
    with furrow.session(("enable-channel", "c", "--buffers-pid"), EVENTS) as trace:
        time.sleep(settling)
        program = furrow.serve("emit=1")
        eventually(lambda: list(trace.rglob("c_*")) and count_events(furrow, trace) == 1, seconds=3)
        time.sleep(settling)
        program("emit=1")
        eventually(lambda: count_events(furrow, trace) == 2, seconds=3)
        time.sleep(settling)
        rings = next((furrow.run_directory / "sessions" / trace.name).glob("buffers/*.0"))
        size = rings.stat().st_size
        os.truncate(rings, 0)
        eventually(lambda: rings.stat().st_size == size, seconds=3)
        time.sleep(settling)
        program.process.kill()
        eventually(lambda: not rings.exists(), seconds=3)
