"""Bad input costs only the events that it touches, and is reported with its file, place and cause."""

import bz2
import gzip
import lzma
import os
import struct

import pytest

from harness import not_sanitized
from made_traces import (CONTENT_SIZE, HEADER_SIZE, METADATA, PACKET_SIZE, SAMPLES, event, index, packet,
                         packets,
                         samples, seconds, tick, view_numbers, write)

EVERY = list(range(500))
STREAM = packets(EVERY)
SIZE = len(STREAM[0])
TICK_SIZE = len(tick(0)[1])


def changed(offset, new):
    data = b"".join(STREAM)
    return data[:offset] + new + data[offset + len(new):]


@pytest.mark.parametrize("size", [2, 30, SIZE + 3, SIZE + HEADER_SIZE, 2 * SIZE + HEADER_SIZE +
                                  7 * TICK_SIZE + 5,
                                  5 * SIZE - 1])
def test_a_cut_stream_gives_every_whole_event(furrow, size):
    trace = write(furrow.fresh("trace"), [b"".join(STREAM)[:size]], [packet([tick(999)], cpu=1)])
    whole = size // SIZE * 100 + max(size % SIZE - HEADER_SIZE, 0) // TICK_SIZE
    numbers, messages = view_numbers(furrow, trace, status=1)
    assert numbers == EVERY[:whole] + [999]
    assert f"channel_0: offset {size // SIZE * SIZE}: the file ends" in messages


@pytest.mark.parametrize("offset, new, lost, cause", [
    (0, b"oops", [], "magic number"),
    (2 * SIZE, b"oops", [], "magic number"),
    (0, b"\xff" * HEADER_SIZE, range(100), "magic number"),
    (2 * SIZE, bytes(SIZE), range(200, 300), "magic number"),
    (20, b"\x09", [], "no stream class with id 9"),
    (2 * SIZE + 20, b"\x09", [], "no stream class with id 9"),
    (4 * SIZE + 20, b"\x09", [], "no stream class with id 9"),
    (2 * SIZE + PACKET_SIZE, struct.pack("<Q", 2**63), [], "beyond the file"),
    (2 * SIZE + PACKET_SIZE, bytes(8), [], "larger than the packet"),
    (2 * SIZE + PACKET_SIZE, struct.pack("<Q", 8 * SIZE + 800), [], "magic number"),
    (2 * SIZE + CONTENT_SIZE, struct.pack("<Q", 2**64 - 1), [], "larger than the packet"),
    (2 * SIZE + CONTENT_SIZE, bytes(16), [], "smaller than its header"),
    (2 * SIZE + HEADER_SIZE + 50 * TICK_SIZE, b"\x77\x77", [250], "no event class with id 30583"),
    (3 * SIZE - 1, b"x", [299], "beyond the end of its packet"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_damage_costs_only_what_it_touches(furrow, offset, new, lost, cause):
    numbers, messages = view_numbers(furrow, write(furrow.fresh("trace"), [changed(offset, new)]), status=1)
    assert numbers == [number for number in EVERY if number not in lost]
    assert "channel_0: offset " in messages and cause in messages


@pytest.mark.parametrize("padding", [0, 1000])
@pytest.mark.parametrize("kept", [0, 50, 29_998])
def test_a_content_size_that_is_too_small_costs_nothing(furrow, padding, kept):
    # So large that their text takes several jobs each.
    stream = [bytearray(data) for data in packets(range(60_000), each=30_000, padding=padding)]
    struct.pack_into("<Q", stream[0], CONTENT_SIZE, 8 * (HEADER_SIZE + kept * TICK_SIZE + 3))
    numbers, messages = view_numbers(furrow, write(furrow.fresh("trace"), stream), status=1)
    assert numbers == list(range(60_000))
    assert messages.count("\n") == 1 and "offset 0: the packet's content" in messages


def test_a_damaged_event_is_not_completed_from_the_padding(furrow):
    data = bytearray(packet([tick(number) for number in range(40)], padding=100))
    data[-101] = ord("x")
    numbers, messages = view_numbers(furrow, write(furrow.fresh("trace"), [data]), status=1)
    assert numbers == list(range(39)) and "an event goes beyond" in messages


def test_the_tracer_is_not_blamed_for_a_damaged_packet(furrow):
    trace = write(furrow.fresh("trace"), [changed(2 * SIZE, bytes(SIZE))])
    assert "the tracer lost" not in view_numbers(furrow, trace, status=1)[1]
    assert '"lost_packets": 1' not in furrow("info", "--json", trace, status=1).stdout


def test_a_stream_of_an_unknown_class_is_not_read_as_another(furrow):
    unknown = [data[:20] + b"\x09" + data[21:] for data in packets(range(500, 700), cpu=1)]
    numbers, messages = view_numbers(furrow, write(furrow.fresh("trace"), STREAM, unknown), status=1)
    assert numbers == EVERY and "channel_1: offset 0: the metadata has no stream class" in messages


def test_a_length_is_not_believed(furrow):
    events = [tick(number) for number in range(40)]
    events[20] = event(20_000, 1, b"\xff\xff\xff\xff")
    numbers, messages = view_numbers(furrow, write(furrow.fresh("trace"), [packet(events)]), status=1)
    assert numbers == [number for number in range(40) if number != 20]
    assert f"offset {HEADER_SIZE + 20 * TICK_SIZE}: an event goes beyond" in messages


def test_time_that_steps_backwards_is_a_warning(furrow):
    numbers, messages = view_numbers(furrow, write(furrow.fresh("trace"), [STREAM[1], STREAM[0]]))
    assert sorted(numbers) == EVERY[:200] and messages.count("time steps backwards") == 1


@pytest.mark.parametrize("content", [
    b"", b"CTFIDX\0\1", index(STREAM)[:100], index(STREAM[:2]), index(STREAM[::-1]), index(STREAM * 3),
    index(packets(EVERY, each=30)), index(STREAM)[:16] + b"\xff" * 720], ids=len)
def test_a_wrong_index_changes_nothing(furrow, content):
    trace = write(furrow.fresh("trace"), STREAM)
    span = furrow("info", "--quick", trace).stdout
    (trace / "index").mkdir()
    (trace / "index" / "channel_0.idx").write_bytes(content)
    assert view_numbers(furrow, "--begin", seconds(333), trace) == (EVERY[333:], "")
    assert furrow("info", "--quick", trace).stdout == span


def test_the_marks_of_editors_and_stray_files_change_nothing(furrow):
    trace = write(furrow.fresh("trace"), STREAM, metadata="\ufeff" + METADATA.replace("\n", "\r\n"))
    for name in ("README", "notes.txt", ".DS_Store", "Thumbs.db", "metadata~", "core", "output"):
        (trace / name).write_bytes(b"\x7fELF\0" + name.encode() * 100)
    (trace / "empty").touch()
    (trace / "copy of channel_0").write_bytes(b"".join(STREAM))
    (trace / "loop").symlink_to(trace)
    (trace / "dangling").symlink_to("nowhere")
    os.mkfifo(trace / "pipe")
    assert view_numbers(furrow, trace) == (EVERY, "")


@pytest.mark.parametrize("module, extension, tool", [(gzip, ".gz", "gzip"), (lzma, ".xz", "xz"),
                                                     (bz2, ".bz2", "bzip2"), (gzip, "", "gzip")])
@pytest.mark.parametrize("names, kept", [(["channel_0", "channel_1"], []), (["channel_1"], EVERY),
                                         (["metadata", "channel_0", "channel_1"], [])])
def test_compressed_parts_of_a_trace_are_reported(furrow, module, extension, tool, names, kept):
    trace = write(furrow.fresh("trace"), STREAM, STREAM)
    for name in names:
        (trace / name).rename(trace / (name + extension)).write_bytes(module.compress(b"".join(STREAM)))
    numbers, messages = view_numbers(furrow, trace, status=1)
    assert numbers == kept
    assert f"{names[0]}{extension}: the file is compressed" in messages and f"'{tool} -d'" in messages
    furrow("info", trace, status=1)
    furrow("report", trace, status=1)


def test_archives_and_compressed_copies_beside_a_trace_are_strays(furrow):
    trace = write(furrow.fresh("trace"), STREAM)
    for name in "channel_0.gz", "metadata.gz", "run_1.tar.gz", "run_1.tgz", "notes.txt.gz", "perf.data.gz":
        (trace / name).write_bytes(gzip.compress(b"".join(STREAM)))
    assert view_numbers(furrow, trace) == (EVERY, "")


def event_classes(count):
    fields = "".join(f"u8 a{number};" for number in range(10))
    return "".join(f"event{{name=a;id={2 + id};fields:=struct{{{fields}}};}};" for id in range(count))


@not_sanitized
@pytest.mark.parametrize("make, cause", [
    (lambda: "\x1e[" + "0," * 30_000_000 + "0]", "limit of 2,000,000 tokens"),
    (lambda: '\x1e{"type": "preamble", "a": [' + "{}," * 20_000_000 + "0]}", "limit of 2,000,000 tokens"),
    (lambda: METADATA + "env {" + "a=1;" * 15_000_000 + "};", "limit of 2,000,000 tokens"),
    (lambda: METADATA + "env{a=1;};" * 6_000_000, "the limit is 2,000,000"),
    (lambda: METADATA + event_classes(600_000), "the limit is 2,000,000"),
], ids=["numbers", "objects", "one block", "many blocks", "events"])
def test_huge_metadata_meets_a_stated_limit(furrow, make, cause):
    trace = write(furrow.fresh("trace"), STREAM, metadata=make())
    messages = furrow.run("prlimit", f"--as={1 << 30}", furrow.command, "info", trace, status=1).stderr
    assert "metadata: " in messages and cause in messages


@not_sanitized
def test_metadata_that_exceeds_a_low_memory_limit_is_named(furrow):
    trace = write(furrow.fresh("trace"), STREAM, metadata=METADATA + event_classes(100_000))
    messages = furrow.run("prlimit", f"--as={200 << 20}", furrow.command, "info", trace, status=1).stderr
    assert "metadata: " in messages and "memory limit" in messages


def test_cut_metadata_costs_only_the_classes_that_it_lacks(furrow):
    events = [tick(number) for number in range(40)]
    events[20] = samples(20_000, [1])
    trace = write(furrow.fresh("trace"), [packet(events)], metadata=METADATA[:-len(SAMPLES) // 2])
    numbers, messages = view_numbers(furrow, trace, status=1)
    assert numbers == [number for number in range(40) if number != 20]
    assert "metadata: line " in messages


@pytest.mark.parametrize("metadata, cause", [
    ("", "is empty"), (METADATA[:300], "line "), ("/* CTF 1.8 */ /* never closed", "line 1"),
    ("typealias " + "struct { " * 100_000 + "} a; " * 99_999 + "} := t;", "nest"),
    ('\x1e{"type": "preamble", "a": ' + "[" * 100_000, "nest"),
    ("typealias integer { size = 8; } := t0;" +
     "".join(f"typealias struct {{ t{n} a; t{n} b; }} := t{n + 1};" for n in range(60)), "too many fields"),
], ids=lambda value: value[:20])
def test_unusable_metadata_does_not_cost_the_other_traces(furrow, metadata, cause):
    root = furrow.fresh("traces")
    write(root / "bad", STREAM, metadata=metadata)
    write(root / "good", STREAM)
    numbers, messages = view_numbers(furrow, root, status=1)
    assert numbers == EVERY and "bad/metadata: " in messages and cause in messages


def test_a_folder_without_a_trace(furrow):
    trace = write(furrow.fresh("trace"), STREAM)
    assert f"the trace is {trace}" in furrow("view", trace / "channel_0", status=1).stderr
    (trace / "metadata").unlink()
    assert "no trace in" in furrow("view", trace, status=1).stderr
