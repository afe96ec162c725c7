"""Snapshots, rotation, split files, clearing and recovery."""

import os
import re
import shutil
import signal
import struct

from harness import counted, eventually, not_sanitized

SMALL_RING = (("enable-channel", "ring", "--subbuf-size=64K"), ("enable-event", "-c", "ring", "load:*"))


def snapshot(furrow, *words):
    return furrow.folder / re.search(r"written at: (.*)", furrow("snapshot", "record", *words).stdout)[1]


def archives(trace):
    return sorted(trace.glob("archives/*"), key=lambda path: int(path.name.rsplit("-", 1)[1]))


def test_snapshots_hold_the_latest_events_and_leave_them(furrow):
    trace = furrow.start(*SMALL_RING, create=["--snapshot"])
    program = furrow.serve("pin", "emit=10")
    assert not list(trace.iterdir())
    first = snapshot(furrow)
    program("emit=99990")
    furrow("stop")
    second, third = snapshot(furrow), snapshot(furrow, "--name=mine", "elsewhere")
    assert re.fullmatch(r"snapshot-1-\d{8}-\d{6}-0", first.name) and furrow.sequences(first) == {
        0: counted(10)
    }
    kept = furrow.sequences(second)[0]
    assert len(kept) > 5000 and kept == counted(len(kept), 100_000 - len(kept))
    assert (
        third.parent.name == "elsewhere"
        and third.name.startswith("mine-")
        and furrow.sequences(third)[0] == kept
    )
    furrow("clear")
    furrow("start")
    program("emit=2")
    assert furrow.sequences(snapshot(furrow)) == {0: [100_000, 100_001]}


@not_sanitized
def test_a_snapshot_under_a_busy_writer_has_no_hole(furrow):
    furrow.start(*SMALL_RING, create=["--snapshot"])
    furrow.serve("pin", "background")
    eventually(lambda: furrow.sequences(snapshot(furrow)))
    for _ in range(10):
        folder = snapshot(furrow)
        kept = furrow.sequences(folder)[-1]
        assert kept == counted(len(kept), kept[0]) and furrow.discarded(folder) == 0


def test_a_snapshot_keeps_to_its_size(furrow):
    furrow.start(*SMALL_RING, create=["--snapshot"])
    furrow.run(furrow.load, "pin", "emit=20000")
    assert "cannot be as small" in furrow("snapshot", "record", "-m", "1K", status=1).stderr
    furrow("snapshot", "del-output", "1")
    assert "no snapshot output" in furrow("snapshot", "record", status=1).stderr
    furrow("snapshot", "add-output", "--max-size=40K", f"file://{furrow.folder}/small")
    assert (
        f"[2] snapshot-2: {furrow.folder}/small (max size: 40960 bytes)"
        in furrow("snapshot", "list-output").stdout
    )
    folder = snapshot(furrow)
    assert 16 << 10 < sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) <= 40 << 10
    assert furrow.sequences(folder)[0][-1] == 19_999


def test_a_snapshot_has_the_processes_that_have_ended(furrow):
    furrow.start(
        ("enable-channel", "own", "--buffers-pid"),
        ("enable-event", "-c", "own", "load:*"),
        create=["--snapshot"],
    )
    furrow.run(furrow.load, "emit=3", "raise=9", status=-9)
    furrow("status")
    assert furrow.sequences(snapshot(furrow)) == {0: counted(3)}


def test_each_archive_stands_alone_and_can_be_taken_away(furrow):
    program = furrow.serve()
    with furrow.session() as trace:
        for number in range(3):
            program("emit=10")
            archive = re.search(r"readable at (.*)", furrow("rotate").stdout)[1]
            assert re.fullmatch(rf"{trace}/archives/(\d{{8}}T\d{{6}}\+0000-){{2}}{number}", archive)
            assert furrow.sequences(archive) == {0: counted(10, number * 10)}
        shutil.rmtree(archives(trace)[0])
        program("emit=5")
    assert [path.name for path in trace.iterdir()] == ["archives"]
    assert furrow.sequences(trace) == {0: counted(25, 10)}


def test_rotation_by_timer_and_by_size(furrow):
    program = furrow.serve()
    with furrow.session() as trace:
        furrow("enable-rotation", "--timer=50ms")
        eventually(lambda: program("emit=1") or len(archives(trace)) >= 3)
        furrow("disable-rotation", "--timer")
        furrow("enable-rotation", "--size=100K")
        by_timer = len(archives(trace))
        program("emit=20000")
        eventually(lambda: len(archives(trace)) > by_timer)
    numbers = furrow.sequences(trace)[0]
    assert len(numbers) > 20_000 and numbers == counted(len(numbers))


def test_files_are_split_and_reused(furrow):
    for count, options in ((None, []), (3, ["-W", "3"])):
        channel = ("enable-channel", "c", "-C", "20K", *options)
        with furrow.session(channel, ("enable-event", "-c", "c", "load:*")) as trace:
            furrow.run(furrow.load, "pin", "emit=20000")
        sizes = [path.stat().st_size for path in trace.glob("ust/uid/*/*/c_*_*")]
        kept = furrow.sequences(trace)[0]
        assert max(sizes) <= 20 << 10 and kept == counted(len(kept), 20_000 - len(kept))
        assert len(sizes) == count or (count is None and len(kept) == 20_000)


def test_clear_spares_the_archives(furrow):
    program = furrow.serve()
    with furrow.session() as trace:
        program("emit=2")
        furrow("rotate")
        program("emit=2")
        furrow("status")
        program("emit=2")
        furrow("clear")
        program("emit=2")
        furrow("regenerate", "metadata")
        program("emit=1")
    assert [furrow.sequences(archive) for archive in archives(trace)] == [{0: [0, 1]}, {0: [6, 7, 8]}]


def test_buffers_are_recovered_from_a_copy_made_before_a_restart(furrow):
    furrow.start(*SMALL_RING, create=["--shm-path=buffers"])
    os.kill(furrow.status()["collector_pid"], signal.SIGKILL)
    furrow.run(furrow.load, "emit=50", "sleep=700", "emit=50")
    furrow.run("cp", "-r", "--sparse=always", "buffers", "copy")
    (settings,) = furrow.folder.glob("copy/*/settings")
    settings.write_text(re.sub(r'"boot_id":"[^"]*"', '"boot_id":"another"', settings.read_text()))
    furrow.run("lttng-crash", "--extract", "recovered", "copy")
    assert furrow.sequences("recovered") == {0: counted(100)}
    times = [float(line[1:].split("]")[0]) for line in furrow.lines("recovered")]
    assert times[50] - times[49] > 0.6
    assert "holds no buffers" in furrow("recover", "recovered", status=1).stderr
    furrow("destroy")
    assert not list((furrow.folder / "buffers").iterdir())


def test_no_two_packets_of_a_stream_begin_together(furrow):
    """babeltrace2 would swap them, and report a loss of nearly 2^64 events."""
    with furrow.session(
        ("enable-channel", "c", "--subbuf-size=4K"), ("enable-event", "-c", "c", "load:*")
    ) as trace:
        program = furrow.serve("length=100000")
        for _ in range(3):
            program("emit=1")
            furrow("rotate")
    begins = [
        struct.unpack_from(">Q", index, offset + 24)[0]
        for index in (path.read_bytes() for path in trace.rglob("*.idx"))
        for offset in range(16, len(index), 72)
    ]
    assert len(begins) == len(set(begins)) == 6 and furrow.discarded(trace) == 3
