"""`furrow view --follow`, with the test in the collector's place."""

import fcntl
import json
import shutil
import subprocess
import time

import pytest

from made_traces import METADATA, PREAMBLE, SAMPLES, packet, packets, samples, seconds, tick, write


def of_furrow(metadata):
    return metadata.replace("env {", 'env { furrow_version = "0.1.0";')


def put_metadata(folder, text):
    """Returns the open file, which holds the collector's lock."""
    folder.mkdir(parents=True, exist_ok=True)
    file = (folder / ".new").open("w")
    fcntl.flock(file, fcntl.LOCK_EX)
    print(text, file=file, flush=True)
    (folder / ".new").rename(folder / "metadata")
    return file


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


class Follower:
    def __init__(self, furrow, *words):
        self.process = furrow.spawn("timeout", 60, furrow.command, "view", "--follow", "--format=jsonl",
                                    *words,
                                    stderr=subprocess.PIPE)

    def take(self, count):
        return [json.loads(self.process.stdout.readline())["fields"].get("number") for _ in range(count)]

    def finish(self):
        """The exit status, further output and messages."""
        return self.process.wait(), self.process.stdout.read(), self.process.stderr.read()


@pytest.fixture
def root(furrow):
    folder = furrow.fresh("session")
    folder.mkdir()
    return folder


def test_packets_streams_and_classes_are_taken_up_as_they_come(furrow, root):
    follower = Follower(furrow, root)
    trace = root / "ust"
    stream = packets(range(30), each=10)
    with put_metadata(trace, of_furrow(PREAMBLE)) as metadata:
        append(trace / "channel_0", stream[0] + stream[1][:100])
        assert follower.take(10) == list(range(10))
        append(trace / "channel_0", stream[1][100:])
        assert follower.take(10) == list(range(10, 20))
        print(SAMPLES, file=metadata, flush=True)
        append(trace / "channel_1", packet([samples(19_500, [1])], cpu=1))
        assert follower.take(1) == [None]
        append(trace / "channel_0", stream[2])
    assert follower.take(10) == list(range(20, 30))
    assert follower.finish() == (0, "", "")


def test_a_restarted_collector_replaces_the_metadata(furrow, root):
    first = put_metadata(root, of_furrow(METADATA))
    follower = Follower(furrow, root)
    append(root / "channel_0", packet([tick(0)]))
    assert follower.take(1) == [0]
    # Of the same size, so only the file's identity tells it apart.
    with put_metadata(root, of_furrow(METADATA).replace("_number", "_figure")):
        first.close()
        append(root / "channel_0", packet([tick(1)], 1))
        assert follower.take(1) == [None]
    assert follower.finish() == (0, "", "")


def test_a_packet_left_unfinished_is_damage(furrow, root):
    with put_metadata(root, of_furrow(METADATA)):
        follower = Follower(furrow, root)
        append(root / "channel_0", packet([tick(0)]) + packet([tick(1), tick(2)], 1)[:-1])
        assert follower.take(1) == [0]
    assert follower.take(1) == [1]
    status, rest, messages = follower.finish()
    assert (status, rest) == (1, "") and "the file ends" in messages


def test_rotation_and_reused_names_in_another_tracers_trace(furrow, root):
    stream = packets(range(5), each=1)
    trace = write(root / "ust", stream[:1])
    follower = Follower(furrow, root)
    assert follower.take(1) == [0]
    append(trace / "channel_1", stream[1])
    assert follower.take(1) == [1]
    (trace / "channel_0").write_bytes(stream[2])
    assert follower.take(1) == [2]
    trace.rename(root / "archive")
    append(root / "archive" / "channel_0", stream[3])
    assert follower.take(1) == [3]
    write(trace, stream[4:])
    assert follower.take(1) == [4]
    shutil.rmtree(root)
    assert follower.finish() == (0, "", "")


def test_it_ends_after_the_time_range(furrow, root):
    follower = Follower(furrow, "--end", seconds(14), write(root, packets(range(50), each=10)))
    assert follower.take(15) == list(range(15))
    assert follower.finish() == (0, "", "")


def test_it_ends_when_nobody_reads(furrow, root):
    follower = Follower(furrow, write(root, [packet([tick(0)])]))
    assert follower.take(1) == [0]
    follower.process.stdout.close()
    assert follower.process.wait() == 0


def test_a_recording_is_followed_to_its_end(furrow, root):
    recording = furrow.spawn(furrow.command, "record", "-o", root, "-e", "paced:*", "--",
                             furrow.build("paced.c", package="furrow"))
    follower = Follower(furrow, root)
    for number in range(2):
        print(file=recording.stdin, flush=True)
        assert follower.take(1) == [number]
    recording.stdin.close()
    assert follower.finish() == (0, "", "")


def test_a_session_is_followed_from_one_process_to_the_next(furrow):
    setup = ("enable-channel", "own", "--buffers-pid"), ("enable-event", "-c", "own", "paced:*")
    program = furrow.build("paced.c", package="furrow")
    with furrow.session(*setup) as trace:
        follower = Follower(furrow, trace)
        for _ in range(2):
            furrow.run(program, input="\n\n")
            assert follower.take(2) == [0, 1]
            time.sleep(1.5)
            assert follower.process.poll() is None
        # No more can come of a process that has ended.
        furrow("view", "--follow", next(trace.glob("ust/pid/*")), timeout=20)
    assert follower.finish() == (0, "", "")
