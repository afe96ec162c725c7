"""When a channel takes its memory, and gives it back."""

import pytest

from harness import counted, eventually

MEGABYTE = 1 << 20


def start(furrow, *options, create=()):
    channel = ("enable-channel", "c", "--subbuf-size=1M", "--num-subbuf=4", *options)
    return furrow.start(channel, ("enable-event", "-c", "c", "load:*"), create=create)


def used(furrow):
    return int(furrow.run("du", "--summarize", "--block-size=1", furrow.run_directory).stdout.split()[0])


@pytest.mark.parametrize("tunables", ["", "glibc.pthread.rseq=0"])
def test_reclaiming_under_load_loses_nothing(furrow, tunables):
    trace = start(furrow, "--blocking-timeout=inf")
    env = {"GLIBC_TUNABLES": tunables, "LTTNG_UST_ALLOW_BLOCKING": "1"}
    program = furrow.spawn(furrow.load, *["emit=2000", "sleep=5"] * 150, env=env)
    while program.poll() is None:
        furrow("reclaim-memory", "--all")
    eventually(lambda: furrow("reclaim-memory", "c") and used(furrow) < MEGABYTE)
    furrow("destroy")
    assert furrow.sequences(trace) == {0: counted(300_000)}


@pytest.mark.parametrize("policy", ["consumed", "older-than:200ms"])
def test_memory_goes_back_by_itself(furrow, policy):
    trace = start(furrow, f"--auto-reclaim-memory={policy}")
    program = furrow.serve("pin", "emit=80000")
    eventually(lambda: used(furrow) < MEGABYTE)
    program("emit=10")
    furrow("destroy")
    assert furrow.sequences(trace) == {0: counted(80_010)}


def test_a_flight_recorder_keeps_what_is_young(furrow):
    trace = start(furrow, create=["--snapshot"])
    program = furrow.serve("pin", "emit=80000")
    furrow("reclaim-memory", "--all", "--older-than=1h")
    furrow("snapshot", "record", "--name=whole")
    furrow("reclaim-memory", "--all")
    assert used(furrow) < MEGABYTE
    program("emit=10")
    furrow("snapshot", "record", "--name=rest")
    assert furrow.sequences(next(trace.glob("whole-*"))) == {0: counted(80_000)}
    rest = furrow.sequences(next(trace.glob("rest-*")))[0]
    assert len(rest) < 1000 and rest == counted(len(rest), 80_010 - len(rest))


@pytest.mark.parametrize("policy, is_taken", [("on-demand", False), ("preallocate", True)])
def test_preallocation(furrow, policy, is_taken):
    start(furrow, f"--buffer-preallocation={policy}")
    furrow.serve("emit=1")
    eventually(lambda: (used(furrow) >= 4 * MEGABYTE) == is_taken)


def test_one_buffer_for_the_channel(furrow):
    trace = start(furrow, "--buffer-allocation=per-channel")
    furrow.run(furrow.load, "each=5000", "threads=4", "signals=1000")
    furrow("destroy")
    assert [furrow.sequences(trace)[writer] for writer in (1, 2, 3, 4)] == [counted(5000)] * 4
