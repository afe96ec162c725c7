import json
import re
import signal
import struct
import subprocess

import pytest

from harness import counted, eventually, needs_root, not_sanitized

NO_RSEQ = {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}
both_kinds_of_lane = pytest.mark.parametrize("env", [{}, NO_RSEQ], ids=["cpu", "spare"])


def test_a_burst_fits_the_defaults_and_all_readers_agree(furrow):
    trace, result = furrow.record(furrow.load, "emit=200000", options=["-e", "load:*"])
    assert "200,000 events kept, 0 lost" in result.stderr
    assert furrow.sequences(trace) == {0: counted(200_000)}
    assert furrow.run("babeltrace", trace).stdout.count("\n") == 200_000
    assert json.loads(furrow("info", "--json").stdout)["events"] == 200_000


@both_kinds_of_lane
def test_lossless_threads_through_a_small_buffer(furrow, env):
    trace, _ = furrow.record(
        furrow.load, "each=5000", "threads=12", options=["--lossless", "--buffer-size=4K"], env=env
    )
    assert furrow.sequences(trace) == {writer: counted(5000) for writer in range(1, 13)}


@both_kinds_of_lane
def test_losses_are_counted_exactly(furrow, env):
    trace, result = furrow.record(
        furrow.load, "emit=100000", options=["-e", "load:*", "--buffer-size=4K"], env=env
    )
    kept = furrow.sequences(trace)[0]
    assert kept == sorted(set(kept)) and len(kept) + furrow.discarded(trace) == 100_000
    assert f"{100_000 - len(kept):,} events lost" in result.stderr and "--lossless" in result.stderr


@both_kinds_of_lane
def test_signal_handlers_can_trace(furrow, env):
    trace, result = furrow.record(furrow.load, "signals=100000", options=["--lossless"], env=env)
    sequences = furrow.sequences(trace)
    assert (sequences[0], sequences.get(-2, [])) == (counted(100_000), counted(int(result.stdout)))


def test_large_events_are_kept_or_explained(furrow):
    steps = ["emit=1", "length=300000", "emit=1", "length=2000000", "emit=1", "length=600", "emit=1"]
    trace, result = furrow.record(furrow.load, *steps, options=["--buffer-size=1M"])
    assert (furrow.sequences(trace), furrow.discarded(trace)) == ({0: [0, 1, 3]}, 1)
    assert "1 event lost: too large" in result.stderr and "--buffer-size=4M" in result.stderr


@pytest.mark.parametrize("how", ["fork", "clone"])
def test_a_child_has_its_own_ids(furrow, how):
    trace, _ = furrow.record(furrow.load, "emit=3", how, "emit=3")
    ids = [re.search(r"vpid = (\d+), vtid = (\d+)", event).groups() for event in furrow.events(trace)]
    assert len(set(ids[:3])) == len(set(ids[3:])) == 1 and ids[0] != ids[3]
    assert all(process == thread for process, thread in ids)


def test_a_daemon_is_followed(furrow):
    trace, _ = furrow.record(furrow.load, "detach", "sleep=1300", "emit=5")
    assert furrow.sequences(trace) == {0: counted(5)}


@pytest.mark.parametrize("ending, status", [("exit=7", 7), ("raise=9", 137)])
def test_the_status_and_the_last_events_survive(furrow, ending, status):
    trace, _ = furrow.record(furrow.load, "emit=10", ending, status=status)
    assert furrow.sequences(trace) == {0: counted(10)}


def test_signals_are_passed_on_and_nothing_stays(furrow):
    recorder = furrow.spawn(
        furrow.command, "record", "-o", "out", furrow.load, "emit=4", "serve", stderr=subprocess.PIPE
    )
    recorder.stdout.readline()
    eventually(lambda: furrow.run("babeltrace2", "out", status=None).stdout.count("load:item") == 4)
    recorder.send_signal(signal.SIGTERM)
    assert recorder.wait() == 128 + signal.SIGTERM
    assert not list((furrow.run_directory / "recordings").iterdir())


@pytest.mark.parametrize("options", [[], ["--clock=monotonic"]])
def test_time_is_that_of_the_monotonic_clock(furrow, options):
    trace, _ = furrow.record(furrow.load, "clock=30", options=["-e", "load:mark", *options])
    lines = furrow.run("babeltrace2", "--clock-cycles", trace).stdout
    lags = sorted(
        int(time) - int(reading) for time, reading in re.findall(r"\[(\d+)\].* value = (\d+)", lines)
    )
    assert len(lags) == 30 and abs(lags[15]) < 100_000


def test_the_index_describes_each_packet(furrow):
    trace, _ = furrow.record(furrow.load, "pin", "emit=50000", options=["-e", "load:*"])
    (stream,) = trace.glob("ust/uid/*/64-bit/channel0_*")
    index = (stream.parent / "index" / f"{stream.name}.idx").read_bytes()
    assert struct.unpack(">4I", index[:16]) == (0xC1F1DCC1, 1, 1, 72)
    entries, offset = list(struct.iter_unpack(">9Q", index[16:])), 0
    for number, entry in enumerate(entries):
        assert (entry[0], entry[8]) == (offset, number)
        offset += entry[1] // 8
    assert len(entries) > 1 and offset == stream.stat().st_size


def test_a_flight_recorder_keeps_the_end(furrow):
    trace, result = furrow.record(
        furrow.load,
        "pin",
        "emit=100000",
        "raise=9",
        status=137,
        options=["-e", "load:*", "--flight-recorder", "--buffer-size=64K"],
    )
    kept = furrow.sequences(trace)[0]
    assert len(kept) > 1000 and kept == counted(len(kept), 100_000 - len(kept))
    assert furrow.discarded(trace) == 100_000 - len(kept)
    assert f"{100_000 - len(kept):,} older ones overwritten, 0 lost" in result.stderr


def test_a_killed_recording_can_be_recovered(furrow):
    recorder = furrow.spawn(furrow.command, "record", "--flight-recorder", furrow.load, "emit=50", "serve")
    recorder.stdout.readline()
    assert "no recording has left" in furrow("recover", status=1).stderr
    recorder.kill()
    recorder.wait()
    assert furrow("recover").stdout.count("load:item") == 50


@pytest.mark.parametrize(
    "options, items, marks",
    [
        (["-e", "load:m*"], 0, 1),
        (["-x", "*:mark"], 3, 0),
        (["--loglevel", "notice"], 0, 1),
        (["--loglevel-only=INFO"], 3, 0),
        (["-e", "load:item,load:*"], 3, 1),
        (["--filter", "number > 0"], 2, 0),
    ],
)
def test_rules(furrow, options, items, marks):
    text = "".join(furrow.events(furrow.record(furrow.load, "emit=3", "mark", options=options)[0]))
    assert (text.count("load:item"), text.count("load:mark")) == (items, marks)


@pytest.mark.parametrize(
    "options, warning",
    [
        (["-e", "laod:item"], "'laod:item' matched no event; did you mean 'load:item'?"),
        (["-e", "load:item", "--loglevel=ERR"], "'load:item' has TRACE_INFO"),
        (["--filter", "nubmer == 1"], "no such event has the field 'nubmer'; did you mean 'number'?"),
    ],
)
def test_an_empty_trace_is_explained(furrow, options, warning):
    assert warning in furrow.record(furrow.load, "emit=1", options=options)[1].stderr


@pytest.mark.parametrize(
    "words, status, complaint",
    [
        (["--losless"], 2, "did you mean '--lossless'?"),
        (["--buffer-size=1X"], 2, "--buffer-size"),
        (["--buffer-size=2G"], 2, "between 4K and 1G"),
        (["-t", "tid"], 2, "did you mean 'vtid'?"),
        (["--filter", "a =="], 2, "column"),
        (["--lossless", "--flight-recorder"], 2, "exclude each other"),
        (["-o", "/proc/trace"], 1, "/proc/trace"),
        (["./missing"], 127, "./missing"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(furrow, words, status, complaint):
    assert complaint in furrow("record", *words, "touch", "ran", status=status).stderr
    assert not (furrow.folder / "ran").exists() and not list(furrow.folder.glob("furrow-traces/*"))


def test_a_trace_is_never_overwritten(furrow):
    trace, _ = furrow.record(furrow.load, "emit=2")
    assert "already holds a trace" in furrow("record", "-o", trace, furrow.load, "emit=5", status=1).stderr
    assert furrow.sequences(trace) == {0: [0, 1]}


@not_sanitized
def test_the_program_gets_no_thread_and_no_descriptor(furrow):
    if furrow.run("unshare", "--user", "true", status=None).returncode != 0:
        pytest.skip("needs user namespaces")
    assert furrow.record(furrow.load, "emit=1", "unshare", "descriptors")[1].stdout == "0\n"
    furrow.run(furrow.load, "unshare", env={"FURROW_ATTACH": "0"})


@needs_root
def test_a_full_disk_keeps_what_fitted(furrow):
    script = """mkdir disk && mount -t tmpfs -o size=1M tmpfs disk
        "$0" record -e 'load:*' -o disk/out "$1" emit=100000; status=$?; cp -r disk/out copy; exit $status"""
    result = furrow.run("unshare", "--mount", "sh", "-c", script, furrow.command, furrow.load, status=1)
    kept = furrow.sequences(furrow.folder / "copy")[0]
    assert "No space left" in result.stderr
    assert len(kept) > 10_000 and len(kept) + furrow.discarded(furrow.folder / "copy") == 100_000


@not_sanitized
def test_valgrind_finds_nothing(furrow):
    valgrind = ["valgrind", "-q", "--error-exitcode=1", "--leak-check=full", furrow.load, "emit=100"]
    trace, _ = furrow.record(*valgrind)
    assert furrow.sequences(trace) == {0: counted(100)}
    with furrow.session() as trace:
        assert furrow.run(*valgrind).stderr == ""
    assert furrow.sequences(trace) == {0: counted(100)}


def test_the_prefixs_other_software_does_not_come_before_the_programs_own(furrow):
    own = {"LD_LIBRARY_PATH": "mine", "PYTHONPATH": "mine"}
    _, result = furrow.record("printenv", *own, env=own)
    names = furrow.prefix.resolve() / "lib/furrow/lttng/lib"
    assert result.stdout.splitlines() == [f"{names}:mine", f"{names}/python3/dist-packages:mine"]
