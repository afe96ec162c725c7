"""What `furrow view` prints of intact traces."""

import contextlib
import csv
import io
import os
import pty
import time

import pytest

from harness import not_sanitized
from made_traces import (EPOCH, METADATA, index, packet, packets, parse, samples, seconds, tick, view_numbers,
                         write)

counts_reads = pytest.mark.skipif(not os.path.exists("/proc/self/io"), reason="reads are not counted")


@pytest.fixture
def trace(furrow):
    """Two streams that take turns, the second's first packet with both kinds of event."""
    first = [packet([tick(0), tick(2, text=b"it's \"two\"?\n"), tick(4, thread=8)]),
             packet([tick(6, 3 * 10**9)], 1, padding=40)]
    second = [packet([tick(1), samples(1500, [5, 6, 7], 1e-7), tick(3, text=b"=1+1"),
                      samples(3500, [], 2.5, 9)], cpu=1)]
    return write(furrow.fresh("trace") / "ust", first, second).parent


def read_terminal(controller):
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(controller, 65536):
            shown += chunk
    os.close(controller)
    return shown


def on_terminal(furrow, *words, env):
    controller, terminal = pty.openpty()
    furrow.spawn(furrow.command, *words, stdout=terminal, stderr=terminal, env=env)
    os.close(terminal)
    return read_terminal(controller)


@pytest.mark.parametrize("options", [
    "", "--clock-seconds --no-delta", "--clock-cycles", "--clock-date", "--clock-date --clock-gmt",
    "--names=all", "--names=none", "--names=scope,payload --no-delta", "--fields=loglevel,emf,trace:domain",
    "--fields=all --names=header", "--color=always", "--color=always --names=all --clock-date",
    "--clock-offset=-5 --clock-offset-ns=7", "--begin=1700000000.000001000 --end=1700000000.000003000",
    "--fields=callsite,loglevel", "--clock-gmt --begin=22:13:21",
    "--clock-gmt --timerange=22:13:19,22:13:21"])
def test_the_text_is_babeltraces(furrow, trace, options):
    env = {"TZ": "XYZ-5:30", "TERM": "xterm", "BABELTRACE_TERM_COLOR_BRIGHT_MEANS_BOLD": "1",
           "BABELTRACE_TERM_COLOR": "always" if "color" in options else "never"}
    theirs = furrow.run("babeltrace2", *options.split(), trace, env=env).stdout.removesuffix("\x1b[0m")
    assert theirs and furrow("view", *options.split(), trace, env=env).stdout == theirs


def test_an_empty_string_is_empty(furrow):
    """Here babeltrace2 2.0 prints what an earlier event had in the field."""
    events = [tick(number, text=b"" if number >= 100 else b"earlier") for number in range(200)]
    assert furrow("view", write(furrow.fresh("trace"), [packet(events)])).stdout.count('text = ""') == 100


def test_json_lines(furrow, trace):
    events = parse(furrow("view", "--format=jsonl", trace).stdout)
    assert events[2] == {
        "time_ns": EPOCH + 1500, "name": "mill:samples", "context": {"cpu_id": 1, "vtid": 7},
        "fields": {"count": 3, "values": [5, 6, 7], "ratio": 1e-7, "state": {"value": 1, "labels": ["busy"]}}}
    assert [tuple(each["context"].values()) for each in events if each["name"] == "mill:tick"] == \
        [(0, 7), (1, 7), (0, 7), (1, 7), (0, 8), (0, 7)]


def test_csv(furrow, trace):
    rows = list(csv.DictReader(io.StringIO(furrow("view", "--format=csv", trace).stdout)))
    assert [row["text"] for row in rows[2:5]] == ["", "it's \"two\"?\n", "'=1+1"]
    assert rows[2].items() >= {"time_ns": str(EPOCH + 1500), "values": "[5,6,7]", "context.vtid": "7"}.items()


@pytest.mark.parametrize("options, expected", [
    (["-e", "*:tick"], [0, 1, 2, 3, 4, 6]), (["-e", "mill:*", "-x", "*tick"], [None, None]),
    (["--filter", "number > 1 && number != 4"], [2, 3, 6]), (["--filter", "number & 1 == 1"], [1, 3]),
    (["--filter", 'text == "it*" || $ctx.vtid == 8'], [2, 4]),
    (["--filter", "$ctx.cpu_id == 1 && number"], [1, 3]),
    (["--filter", "values[2] == 7"], [None]), (["--filter", "values[3] == 7 || count"], []),
    (["--begin", seconds(2), "--end", seconds(3)], [2, 3]),
    (["--begin", "2023-11-14 22:13:23"], [6]), (["--end", "22:13:20"], [0])])
def test_selection(furrow, trace, options, expected):
    assert view_numbers(furrow, *options, trace) == (expected, "")


@pytest.mark.parametrize("options, status, message", [
    (["-e", "mill:tock"], 0, "mill:tick"), (["--filter", "numbre == 1"], 0, "'number'"),
    (["--filter", "number = 1"], 2, "column 8"), (["--begin", "noon"], 2, "--begin"),
    (["--end", "00:30"], 0, "ends at 2023-11-14 00:30:00.000000000, but the events are from 2023-11-14"),
    (["--begin", "23:00"], 0, "begins at 2023-11-14 23:00"),
    (["--begin", "2", "--end", "1"], 2, "ends before"), (["--format", "xml"], 2, "xml"),
    (["--format=csv", "--names=all"], 2, "--names"), (["--stream-intersection"], 2, "--stream-intersection"),
    (["missing"], 1, "missing"), (["--output", "/dev/full"], 1, "No space")])
def test_mistakes_are_named(furrow, trace, options, status, message):
    result = furrow("view", *options, trace, status=status)
    assert message in result.stderr and not result.stdout


def test_a_dash_is_standard_output(furrow, trace):
    assert furrow("view", "--output", "-", trace).stdout == furrow("view", trace).stdout


def test_the_output_never_replaces_the_trace(furrow, trace):
    stream = trace / "ust" / "channel_0"
    before = stream.read_bytes()
    furrow("view", "--output", stream, trace, status=2)
    assert stream.read_bytes() == before


def test_chunks_split_files_and_overlapping_snapshots_merge(furrow):
    root = furrow.fresh("session")
    even, odd = packets(range(0, 1200, 2)), packets(range(1, 1200, 2), cpu=1)
    write(root / "archives" / "b" / "ust", even[1:2], even[:1], odd[:3])
    write(root / "archives" / "a" / "ust", even[2:5], odd[3:])
    write(root / "snapshot", even[4:])
    assert view_numbers(furrow, root) == (list(range(1200)), "")
    assert view_numbers(furrow, root / "snapshot", root / "archives", root) == (list(range(1200)), "")
    assert view_numbers(furrow, "--begin", seconds(950), root) == (list(range(950, 1200)), "")


def test_files_that_claim_one_stream_but_run_side_by_side_merge(furrow):
    trace = write(furrow.fresh("trace"), *(packets(range(start, 900, 3)) for start in range(3)))
    assert view_numbers(furrow, trace) == (list(range(900)), "")


def test_losses_are_reported(furrow):
    trace = write(furrow.fresh("trace"), [packet([tick(0, 5)]), packet([tick(1)], 1, discarded=12),
                                          packet([tick(2)], 5, discarded=12)])
    numbers, messages = view_numbers(furrow, trace)
    assert numbers == [0, 1, 2]
    assert "discarded 12 events between [22:13:20.000000005] and [22:13:20.000001000]" in messages
    assert "lost 3 packets" in messages


def reads(furrow, counter, *words):
    """One of the kernel's counts. A shell's includes its children that have ended."""
    script = f'"$@" >/dev/null; sed -n "s/^{counter}: //p" /proc/$$/io'
    return int(furrow.run("sh", "-ec", script, "sh", furrow.command, *words).stdout)


@counts_reads
@pytest.mark.parametrize("minor", [0, 1])
def test_an_index_spares_reading_the_trace(furrow, minor):
    stream = packets(range(40_000), each=10, padding=2000)
    trace = write(furrow.fresh("trace"), stream)
    (trace / "index").mkdir()
    (trace / "index" / "channel_0.idx").write_bytes(index(stream, minor))
    window = ["--begin", seconds(30_005), "--end", seconds(30_024)]
    assert view_numbers(furrow, *window, trace) == (list(range(30_005, 30_025)), "")
    whole = reads(furrow, "rchar", "view", trace)
    assert reads(furrow, "rchar", "view", *window, trace) < whole / 10
    assert reads(furrow, "rchar", "info", "--quick", trace) < whole / 10


@counts_reads
def test_a_search_of_many_streams_reads_in_large_pieces(furrow):
    events = [tick(number) for number in range(5000)]
    trace = write(furrow.fresh("trace"), *([packet(events, cpu=cpu)] for cpu in range(300)))
    assert reads(furrow, "syscr", "view", "--filter=number < 0", trace) < 300 * 20


def test_two_thousand_streams_need_few_descriptors(furrow):
    trace = write(furrow.fresh("trace"), *(packets(range(cpu, 8000, 2000), 2, cpu) for cpu in range(2000)))
    limited = furrow.run("prlimit", "--nofile=256", furrow.command, "view", "--format=jsonl", trace)
    assert [each["fields"]["number"] for each in parse(limited.stdout)] == list(range(8000))


def test_large_packets_and_events(furrow):
    """Each is more than is read, or printed, at a time."""
    events = [tick(number, text=b"x" * (5_000_000 if number == 77 else 50)) for number in range(60_000)]
    trace = write(furrow.fresh("trace"), [packet(events[::2])], [packet(events[1::2], cpu=1)])
    assert view_numbers(furrow, trace) == (list(range(60_000)), "")


@not_sanitized
def test_memory_does_not_follow_the_trace(furrow):
    body = [tick(0, 0, b"x" * 200)] * 20_000
    trace = write(furrow.fresh("trace"), [packet(body, sequence) for sequence in range(40)])
    peak_kib = furrow.run("time", "--format=%M", furrow.command, "view", "--output=/dev/null", trace).stderr
    assert int(peak_kib) < 100 * 1024


@not_sanitized
@pytest.mark.parametrize("form", ["text", "jsonl", "csv"])
def test_the_text_of_a_large_event_is_held_once(furrow, form):
    trace = write(furrow.fresh("trace"), [packet([tick(0), samples(1000, [54321] * 4_000_000), tick(2)])])
    output = furrow.fresh("output")
    peak_kib = furrow.run("time", "--format=%M", furrow.command, "view", "--format", form, "--output", output,
                          trace).stderr
    assert output.read_bytes().count(b"54321,") == 4_000_000 - 1
    assert int(peak_kib) * 1024 < output.stat().st_size + 24 * 2**20


def test_csv_quotes_the_json_in_a_cell(furrow):
    metadata = METADATA.replace("u32 _number; string _text;", "struct { u32 _number; string _text; } _inner;")
    trace = write(furrow.fresh("trace"), [packet([tick(0, text=b'a "b",\n'), samples(1, [5])])],
                  metadata=metadata)
    rows = list(csv.DictReader(io.StringIO(furrow("view", "--format=csv", trace).stdout)))
    assert parse(rows[0]["inner"] + "\n") == [{"number": 0, "text": 'a "b",\n'}]
    assert rows[1]["values"] == "[5]"


def test_a_closed_pipe_ends_it_quietly(furrow):
    trace = write(furrow.fresh("trace"), packets(range(20_000)))
    result = furrow.run("bash", "-c", 'set -o pipefail; "$0" view "$1" | head -n 1', furrow.command, trace)
    assert result.stdout.count("\n") == 1 and not result.stderr


def test_a_terminal_gets_colour_but_no_controls_from_the_trace(furrow):
    trace = write(furrow.fresh("trace"), [packet([tick(0, text=b"\x1b[2J\x9b\xc2\x9b")])])
    assert b"\x1b[35mmill:tick" in on_terminal(furrow, "view", trace, env={"TERM": "xterm"})
    plain = on_terminal(furrow, "view", trace, env={"TERM": "xterm", "NO_COLOR": "1"})
    assert rb'"\e[2J\x9b\xc2\x9b"' in plain and b"\x1b" not in plain


def test_long_work_shows_progress_on_a_terminal(furrow):
    trace = write(furrow.fresh("trace"), packets(range(30_000)))
    # The work lasts as long as this pipe is left unread.
    output = furrow.fresh("pipe")
    os.mkfifo(output)
    controller, terminal = pty.openpty()
    furrow.spawn(furrow.command, "view", "--output", output, trace, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    with output.open() as pipe:
        pipe.readline()
        time.sleep(0.7)
        pipe.read()
    shown = read_terminal(controller)
    assert b"% of " in shown and shown.endswith(b"\r\x1b[K")
