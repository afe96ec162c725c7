"""Restartable sequences: who registers them, and what happens when the kernel aborts one."""

import os
import shutil

import pytest

from faults import WITHOUT_RSEQ
from harness import counted, not_sanitized

OWN = WITHOUT_RSEQ | {"FURROW_RSEQ": "1"}


def record(furrow, *commands, env=None):
    options = ["-e", "load:*", "--lossless"]
    trace, result = furrow.record(furrow.build("sequences.c"), *commands, options=options, env=env)
    return trace, [int(word) for word in result.stdout.split()]


def on_lanes_of_cpus(furrow, trace):
    """The numbers of the events that did not go to a spare lane."""
    part = shutil.copytree(trace, furrow.fresh("part"))
    for stream in list(part.rglob("channel0_*")):
        if int(stream.stem.rpartition("_")[2]) >= os.sysconf("SC_NPROCESSORS_CONF"):
            stream.unlink()
    return furrow.sequences(part).get(0, [])


@pytest.mark.parametrize(
    "env, commands, quick",
    [
        ({}, ["emit", "thread"], 200),
        ({"FURROW_RSEQ": "1"}, ["emit", "thread"], 200),
        (WITHOUT_RSEQ, ["emit", "thread"], 0),
        (OWN, ["emit", "thread"], 200),
        (OWN, ["emit", "register", "emit", "thread"], 100),
        (OWN, ["register", "emit", "thread"], 0),
    ],
)
@not_sanitized
def test_the_library_registers_only_where_nobody_else_does(furrow, env, commands, quick):
    trace, registrations = record(furrow, *commands, env=env)
    assert registrations == [0] * commands.count("register")
    assert furrow.sequences(trace) == {0: counted(100 * (len(commands) - len(registrations)))}
    assert on_lanes_of_cpus(furrow, trace) == counted(quick)


@pytest.mark.parametrize("env", [{}, OWN], ids=["glibc", "own"])
@not_sanitized
def test_an_aborted_event_is_written_once(furrow, env):
    trace, (aborts, events) = record(furrow, "abort", env=env)
    assert aborts >= 10
    assert furrow.sequences(trace) == {0: counted(events)}


@not_sanitized
def test_a_clock_that_stands_still_holds_no_event_up(furrow):
    command = [furrow.build("sequences.c", "-rdynamic"), "freeze", "large", "large"]
    trace, _ = furrow.record(*command, options=["-e", "load:*", "--clock=monotonic"], timeout=20)
    assert furrow.sequences(trace) == {0: counted(2)}


def test_events_stay_in_order_between_the_two_kinds_of_lane(furrow):
    trace, _ = record(furrow, "alternate")
    assert furrow.sequences(trace) == {0: counted(4000)}
    assert on_lanes_of_cpus(furrow, trace) == counted(4000)[::2]


@not_sanitized
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_writers_on_two_cpus_store_to_no_common_cache_line(furrow):
    program = furrow.build("sharing.c", "-Wl,-z,now")
    options = ["-e", "load:*", "--flight-recorder", "--buffer-size=256K"]
    _, result = furrow.record(program, *sorted(os.sched_getaffinity(0))[:2], options=options)
    first, second = (set(line.split()) for line in result.stdout.splitlines())
    assert min(len(first), len(second)) > 256 * 1024 // os.sysconf("SC_PAGESIZE")
    assert first & second == set()
