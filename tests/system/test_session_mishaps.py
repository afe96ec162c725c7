"""Sessions whose programs are killed or jailed, and whose folders are full, deleted or shared."""

import itertools
import shutil
import time

from harness import counted, eventually, needs_root, not_sanitized

EVENTS = ("enable-event", "load:*")


@needs_root
@not_sanitized
def test_the_end_of_a_container_frees_the_lanes_that_it_held(furrow):
    writer = '"$0" length=100000 emit=100000000 & sleep 0.05; kill -9 $!; wait'
    furrow("create", "s", "--snapshot", "-o", "out")
    furrow(*EVENTS)
    furrow("start")
    for _ in range(40):
        furrow.run("unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", writer, furrow.load)
    furrow("clear")
    furrow.run(furrow.load, "writer=7", "length=2000", "emit=10")
    furrow("snapshot", "record")
    assert furrow.sequences("out") == {7: counted(10)}


@needs_root
@not_sanitized
def test_a_jailed_program_and_its_child_keep_their_buffers(furrow):
    (furrow.folder / "jail").mkdir()
    with furrow.session() as trace:
        program = furrow.serve("emit=1", "jail", "user=54321")
        assert str(program.pid) in furrow("enable-event", "other:*").stderr
        program("emit=10", "fork", "emit=5")
    assert list(itertools.chain(*furrow.sequences(trace).values())) == counted(11) + counted(5)


def test_a_flight_recorder_keeps_the_process_that_ended_last(furrow):
    trace = furrow.start(
        ("enable-channel", "c", "--buffers-pid"), (*EVENTS, "-c", "c"), create=["--snapshot"]
    )
    server = furrow.serve("writer=99", "emit=3")
    time.sleep(1.1)  # start times are in seconds
    for _ in range(17):
        furrow.run(furrow.load, "emit=1")
    furrow.status()
    server.process.kill()
    server.process.wait()
    furrow("snapshot", "record")
    found = furrow.sequences(trace)
    assert (found[99], len(found[0])) == (counted(3), 15)


def test_start_and_clear_leave_the_users_files_alone(furrow):
    files = [furrow.folder / "out" / name for name in ("archives/taxes.tar", "ust/notes.txt")]
    for file in files:
        file.parent.mkdir(parents=True)
        file.write_text("mine")
    for command in [("create", "-o", "out"), EVENTS, ("start",), ("clear",), ("destroy",)]:
        furrow(*command)
    assert [file.read_text() for file in files] == ["mine", "mine"]


def test_start_does_not_move_a_trace_that_is_being_written(furrow):
    recording = furrow.spawn(furrow.command, "record", "-o", "out", "--", furrow.load, "emit=4", "serve")
    eventually(lambda: list(furrow.folder.glob("out/**/channel0_*")))
    furrow("create", "-o", "out")
    furrow(*EVENTS)
    assert "another recording is writing" in furrow("start", status=1).stderr
    recording.communicate()
    assert furrow.sequences("out") == {0: counted(4)}


@needs_root
def test_a_mount_point_can_be_the_output_twice(furrow):
    script = """set -e; mkdir out; mount -t tmpfs tmpfs out
        for count in 2 3; do
            furrow -q create -o out; furrow -q enable-event 'load:*'; furrow -q start
            "$0" emit=$count; furrow -q destroy
        done
        furrow view out/until-* | wc -l; furrow view out/ust | wc -l"""
    assert furrow.run("unshare", "--mount", "sh", "-c", script, furrow.load).stdout.split() == ["2", "3"]


def test_an_emptied_output_is_made_again_at_start(furrow):
    with furrow.session() as trace:
        program = furrow.serve("emit=5")
        furrow("stop")
        shutil.rmtree(trace / "ust")
        furrow("start")
        program("emit=5")
    assert furrow.sequences(trace) == {0: counted(5, first=5)}


@needs_root
def test_a_program_that_started_without_room_is_recorded_once_there_is_some(furrow):
    script = """set -e; mkdir run; mount -t tmpfs -o size=8M,mode=755 tmpfs run
        furrow create -o out; furrow enable-channel c --buffers-pid; furrow enable-event -c c 'load:*'
        furrow start; cat /dev/zero >run/rest || true
        "$0" sleep=4000 emit=5 & sleep 1; rm run/rest; wait; furrow destroy"""
    furrow.run("unshare", "--mount", "sh", "-c", script, furrow.load)
    assert furrow.sequences("out") == {0: counted(5)}


@needs_root
def test_a_program_without_room_for_buffers_is_reported(furrow):
    script = """set -e; mkdir run; mount -t tmpfs -o size=8M,mode=755 tmpfs run
        furrow create -o out; furrow enable-channel c --buffers-pid; furrow enable-event -c c 'load:*'
        furrow start; cat /dev/zero >run/rest || true; "$0" emit=5; furrow destroy"""
    result = furrow.run("unshare", "--mount", "sh", "-c", script, furrow.load, status=None)
    assert "recorded nothing while it could not create its buffers" in result.stderr


@needs_root
def test_roots_buffer_folder_is_open_to_other_users_or_says_so(furrow):
    furrow.run("sh", "-c", "umask 077; furrow create a -o a --shm-path new/buffers")
    assert [(furrow.folder / name).stat().st_mode & 0o777 for name in ("new", "new/buffers")] == [0o755] * 2
    (furrow.folder / "closed").mkdir(mode=0o700)
    assert "other users cannot enter" in furrow("create", "b", "-o", "b", "--shm-path", "closed/b").stderr


def test_a_channel_added_while_stopped_takes_contexts(furrow):
    with furrow.session(("enable-event", "other:*")) as trace:
        furrow("stop")
        furrow("enable-channel", "late")
        furrow("enable-event", "-c", "late", "load:*,")
        furrow("add-context", "-c", "late", "-t", "vpid")
        furrow("start")
        program = furrow.serve("emit=1")
    (event,) = furrow.events(trace)
    assert f"vpid = {program.pid}" in event


def test_a_session_without_output_takes_snapshots(furrow):
    furrow.run("lttng", "--sessiond-path", "/none", "create", "--no-output")
    furrow(*EVENTS)
    furrow("start")
    furrow.run(furrow.load, "emit=10")
    furrow.run("lttng", "metadata", "regenerate")
    furrow("snapshot", "record", furrow.folder / "out")
    assert furrow.sequences("out") == {0: counted(10)}


def test_view_takes_a_range_or_a_trace_after_t(furrow):
    trace, _ = furrow.record(furrow.load, "emit=3", options=["-e", "load:*"])
    assert len(furrow("view", "-t", "1,4000000000", trace).stdout.splitlines()) == 3
    assert len(furrow("view", "-t", trace).stdout.splitlines()) == 3
