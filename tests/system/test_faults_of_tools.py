"""Collectors, recordings and commands that are killed in the middle of their work."""

import os
import shutil
import signal
import threading
import time

import pytest

from faults import EVENTS, SCALE, Victims, channel, dice, killer, named_steps, needs_killer, steps_in_source
from harness import counted, eventually, needs_root

pytestmark = needs_killer

ONE_THREAD = {"FURROW_COLLECTOR_THREADS": "1"}


def at_step(furrow, step, count):
    return killer(furrow, "kill", "at", count, furrow.command, named_steps(furrow, furrow.command)[step])


def is_gone(process):
    return not os.path.exists(f"/proc/{process}/exe")


def assert_nothing_is_left(furrow):
    # What a killed command had begun to make or delete goes after a minute.
    left = [
        path for folder in ("sessions", "recordings") for path in furrow.run_directory.glob(f"{folder}/*")
    ]
    assert [path for path in left if not path.name.startswith(".")] == []


def replace_collector(furrow, trace, assassin, meanwhile):
    first = furrow.status()["collector_pid"]
    os.kill(first, signal.SIGKILL)
    eventually(lambda: is_gone(first))
    meanwhile()
    collector = furrow.spawn(
        *assassin, furrow.command, "collector", furrow.run_directory, trace.name, env=ONE_THREAD
    )
    status = furrow.run_directory / "sessions" / trace.name / "status"
    eventually(
        lambda: collector.poll() is not None or int.from_bytes(status.read_bytes()[16:20], "little") != first
    )
    return collector


def live_through(furrow, assassin, *buffers):
    """A session's whole life, with a collector that is killed. Returns whether it was."""
    victims = Victims(furrow)
    trace = furrow.start(channel("lossless", *buffers), EVENTS)
    collector = replace_collector(furrow, trace, assassin, lambda: furrow.run(*victims.command(150)))
    for command in ["rotate", "stop", "start", "rotate"]:
        writer = furrow.spawn(*victims.command(1500)) if command != "start" else None
        # Each of these starts another collector if there is none.
        while writer and writer.poll() is None:
            furrow("status")
        furrow(command)
    furrow.run(*victims.command(150))
    furrow("destroy")
    victims.check(trace, loses_nothing=True)
    assert victims.finished() == tuple(victims.counts)
    assert_nothing_is_left(furrow)
    return collector.wait() == 0


@pytest.mark.parametrize("step", steps_in_source("collector"))
def test_a_collector_at_each_named_step(furrow, step):
    buffers = ["--buffers-pid"] if step == "collector.rings_removed" else []
    assert live_through(furrow, at_step(furrow, step, 1), *buffers)
    for count in dice(step).sample(range(2, 40), min(SCALE - 1, 38)):
        live_through(furrow, at_step(furrow, step, count), *dice(count).choice([[], ["--buffers-pid"]]))


@pytest.mark.parametrize("buffers", ["--buffers-uid", "--buffers-pid"])
def test_a_collector_at_any_system_call(furrow, buffers):
    for count in dice(buffers).sample(range(60, 4000), min(5 * SCALE, 3000)):
        live_through(furrow, killer(furrow, "kill", "call", count), buffers)


@pytest.mark.parametrize("goes_on", [True, False])
def test_a_collector_that_is_held_up_while_it_frees_memory(furrow, goes_on):
    trace = furrow.start(channel("discard", "--auto-reclaim-memory=consumed", size="1M"), EVENTS)
    program = furrow.serve("pin")
    # By then it has come within a megabyte of the writer.
    places = named_steps(furrow, furrow.command)["reclaimer.barrier_set"]
    holder = killer(furrow, "hold", "at", 25, furrow.command, places)
    collector = replace_collector(furrow, trace, holder, lambda: program("emit=10"))
    collector.stdout.readline()
    release = threading.Timer(0.03, lambda: print(file=collector.stdin, flush=True))
    if goes_on:
        release.start()
    program("emit=50000")
    if not goes_on:
        release.start()
    release.join()
    furrow("destroy")
    lost = furrow.discarded(trace)
    assert furrow.sequences(trace) == {0: counted(50_010 - lost)} and (lost == 0) == goes_on


def record_and_recover(furrow, assassin, *options):
    """Returns whether the recording was killed."""
    victims = Victims(furrow)
    trace, saved = furrow.fresh("trace"), furrow.fresh("saved")
    command = [furrow.command, "record", "-o", trace, "-e", "load:*", *options, "--", *victims.command(3000)]
    # The pipe stays open until the program has ended too.
    was_killed = furrow.run(*assassin, *command, env=ONE_THREAD, status=None).returncode == 0
    recovery = furrow("recover", "-x", saved, status=None)
    assert recovery.returncode == 0 or "no recording has left" in recovery.stderr
    assert victims.finished()[0] in (0, 3000)
    if victims.finished()[0] != 0:
        victims.check(trace)
    if list(saved.rglob("metadata")):
        victims.check_order(saved)
    assert not list(furrow.run_directory.glob("recordings/*/progress/ledger"))
    return was_killed


OF_A_RECORDING = [
    step
    for step in steps_in_source("collector")
    if not any(word in step for word in ("rotation", "chunk", "request", "rings"))
]


@pytest.mark.parametrize("step", steps_in_source("record") + OF_A_RECORDING)
def test_a_recording_at_each_named_step(furrow, step):
    assert record_and_recover(furrow, at_step(furrow, step, 1), "--buffer-size=64K")
    record_and_recover(furrow, at_step(furrow, step, 2), "--flight-recorder", "--buffer-size=64K")


def test_a_recording_at_any_system_call(furrow):
    for count in dice().sample(range(60, 700), min(25 * SCALE, 640)):
        record_and_recover(furrow, killer(furrow, "kill", "call", count), "--buffer-size=64K")


def test_a_lossless_writer_outlives_its_recording(furrow):
    start = time.monotonic()
    assert record_and_recover(
        furrow, at_step(furrow, "collector.packet_written", 1), "--lossless", "--buffer-size=4K"
    )
    assert 2 < time.monotonic() - start


def kill_a_recording(furrow, output):
    recording = furrow.spawn(
        furrow.command, "record", "--flight-recorder", "-o", output, furrow.load, "emit=4", "serve"
    )
    assert recording.stdout.readline()
    recording.kill()
    recording.wait()
    return recording


def test_the_next_recording_completes_a_killed_one(furrow):
    killed = kill_a_recording(furrow, "first")
    assert "left from 1 killed recording" in furrow.record(furrow.load)[1].stderr
    killed.communicate()
    eventually(lambda: "completed" in furrow.record(furrow.load)[1].stderr)
    assert furrow.sequences("first") == {0: counted(4)}
    assert_nothing_is_left(furrow)


def test_but_never_into_another_trace(furrow):
    kill_a_recording(furrow, "first").communicate()
    shutil.rmtree(furrow.folder / "first")
    assert "left from 1 killed recording" in furrow("record", "-o", "first", furrow.load, "emit=2").stderr
    furrow("recover", "-x", "saved")
    assert (furrow.sequences("first"), furrow.sequences("saved")) == ({0: counted(2)}, {0: counted(4)})
    assert_nothing_is_left(furrow)


def interrupt_each_command(furrow, assassin):
    """Each is killed, and then given again. Returns how many were killed."""
    trace, killed = furrow.fresh("trace"), 0
    program = furrow.serve()
    commands = [
        ("create", trace.name, "-o", trace),
        (*channel("lossless"), "-s", trace.name),
        (*EVENTS, "-s", trace.name),
    ]
    commands += [(word, trace.name) for word in ("start", "rotate", "stop", "start", "destroy")]
    for command in commands:
        killed += furrow.run(*assassin, furrow.command, *command, status=None).returncode == 0
        again = furrow(*command, status=None)
        assert again.returncode == 0 or any(
            words in again.stderr for words in ("already", "is no session")
        ), command
        if command[0] in ("start", "rotate"):
            program("emit=100")
    program.process.communicate()
    assert furrow.sequences(trace) == {0: counted(300)}
    assert_nothing_is_left(furrow)
    return killed


@pytest.mark.parametrize("step", steps_in_source("command"))
def test_a_command_at_each_named_step(furrow, step):
    assert interrupt_each_command(furrow, at_step(furrow, step, 1)) > 0


def test_a_command_at_any_system_call(furrow):
    for count in dice().sample(range(60, 260), min(8 * SCALE, 200)):
        interrupt_each_command(furrow, killer(furrow, "kill", "call", count))


@needs_root
def test_run_directories_of_ended_jobs_are_removed(furrow):
    script = """set -e; mount -t tmpfs tmpfs /dev/shm; unset FURROW_RUNDIR
        LTTNG_HOME=$PWD/ended furrow -q create; LTTNG_HOME=$PWD/ended furrow -q destroy
        LTTNG_HOME=$PWD/recording furrow -q create
        LTTNG_HOME=$PWD/running "$0" sleep=9000 & sleep 0.5
        find /dev/shm -exec touch -d '2 days ago' {} +; ls /dev/shm | wc -l
        furrow record true; ls /dev/shm | grep -c furrow-0-
        kill $!; LTTNG_HOME=$PWD/recording furrow -q destroy"""
    assert furrow.run("unshare", "--mount", "sh", "-c", script, furrow.load).stdout.split() == ["3", "2"]
