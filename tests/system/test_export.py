import json
import random
import re
import struct
from collections import Counter, defaultdict

import pytest

import perfetto
import scenes
from harness import not_sanitized
from made_traces import EPOCH, PREAMBLE, event, packet, samples, tick, write
from scripted_traces import Script

HOSTILE = scenes.HOSTILE.decode(errors="replace")


def export(furrow, kind, trace, *options, **run_options):
    output = furrow.fresh(kind)
    furrow("export", "--to", kind, "-o", output, *options, trace, **run_options)
    return output.read_bytes()


def chrome_events(furrow, trace):
    return json.loads(export(furrow, "chrome", trace).decode())["traceEvents"]


def folded(furrow, trace, *options):
    lines = [line.rsplit(" ", 1) for line in export(furrow, "folded", trace, *options).decode().splitlines()]
    assert len(lines) == len(dict(lines)), "a stack is repeated"
    return {stack: int(weight) for stack, weight in lines}


def with_losses(furrow):
    return write(
        furrow.fresh("trace"), [packet([tick(1)]), packet([tick(5), samples(6000, [3, 4])], 1, discarded=12)]
    )


@not_sanitized
def test_perfetto_has_named_tracks_with_nested_slices(furrow):
    recorded = scenes.record(furrow)
    trace = perfetto.Trace(export(furrow, "perfetto", recorded))
    process, main, helper = (track for track in trace.tracks if track.pid)
    assert (process.name, main.name, helper.name) == ("scenes", "scenes", "<b>helper\ufffd")
    assert main.tid == process.pid != helper.tid

    outline = [(each.depth, each.name) for each in main.slices if each.category != "lock"]
    assert outline[:7] == [
        (0, "main"),
        (1, "tour"),
        (2, "scenes:round"),
        (3, "branch"),
        (4, "leaf"),
        (4, "leaf"),
        (3, "nap"),
    ]
    assert (2, HOSTILE) in outline and (3, scenes.ODD) in outline
    rounds = [each for each in main.slices if each.name == "scenes:round"]
    assert [each.fields["round"] for each in rounds] == list(range(10))
    assert rounds[7].end - rounds[7].begin >= 60e6
    file, line = next(each.location for each in main.slices if each.name == "leaf")
    assert file.endswith("/scenes.c") and line == scenes.line_of("void leaf(")
    assert any(each.category == "lock" and "till" in each.name for each in helper.slices)

    listed = json.loads(furrow("view", "--format=jsonl", "-e", "scenes:note", recorded).stdout)
    (note,) = main.instants
    assert (note.name, note.begin) == ("scenes:note", listed["time_ns"])
    assert note.fields.pop("context.ip")
    assert note.fields == {"number": -5, "real": 1.5, "text": HOSTILE, "address": "0x10"}

    counters = {track.name: track for track in trace.tracks if track.counter_unit is not None}
    values = {name: [value for _, value in track.samples] for name, track in counters.items()}
    assert values["scenes:level"] == list(range(-2, 8))
    assert (values["scenes:ratio"], values["scenes:large"]) == ([0.25], [2**63 - 1])
    assert values["heap"][-1] >= 77777 and counters["heap"].counter_unit == 3
    assert all(track.parent is process for track in counters.values())

    overlapping = [track for track in trace.tracks if track.name == "overlapping"]
    assert [[each.name for each in track.slices] for track in overlapping] == [
        ["scenes:first", "copy"],
        ["copy"],
    ]
    first, copy = overlapping[0].slices
    second = next(each for each in main.slices if each.name == "scenes:second")
    assert first.begin <= second.begin <= first.end <= second.end and first.fields["outcome"] == 3
    assert copy.begin <= overlapping[1].slices[0].begin <= copy.end <= overlapping[1].slices[0].end


def test_ranges_that_overlap_on_one_thread_get_tracks_of_their_own(furrow):
    """They end in the order in which they began, and one of them on another thread."""
    script = Script()
    for number in range(3):
        script.add(1000 + number, "a:ask", id=number)
    script.add(1500, "a:step_begin")
    script.add(1600, "a:step_end")
    for number in range(3):
        script.add(2000 + 1000 * number, "a:answer", id=number, vtid=11 if number == 1 else 10)
    trace, pair = script.write(furrow.fresh("trace")), "--pair=a:ask,a:answer,id"
    expected = [(number, 1000 + number, 2000 + 1000 * number) for number in range(3)]

    tracks = perfetto.Trace(export(furrow, "perfetto", trace, pair)).tracks
    lanes = [track.slices for track in tracks if track.name == "overlapping"]
    assert [(each.fields["id"], each.begin - EPOCH, each.end - EPOCH) for (each,) in lanes] == expected

    events = json.loads(export(furrow, "chrome", trace, pair))["traceEvents"]
    ends = {each["id"]: each for each in events if each["ph"] == "e"}
    spans = [(each, ends[each["id"]]) for each in events if each["ph"] == "b"]
    assert [
        (end["args"]["id"], round(1000 * (begin["ts"] + 1)), round(1000 * (end["ts"] + 1)))
        for begin, end in spans
    ] == expected
    assert [each["name"] for each in events if each["ph"] == "B"] == ["a:step"]


@not_sanitized
def test_the_scopes_of_coroutines_get_tracks_of_their_own_and_memory_has_counters(furrow):
    trace = perfetto.Trace(export(furrow, "perfetto", scenes.record_interleaved(furrow)))
    lanes = [track.slices for track in trace.tracks if track.name == "overlapping"]
    first, second, third = (each for (each,) in lanes)
    assert [each.fields["id"] for each in (first, second, third)] == [0, 1, 2]
    assert first.begin < second.begin < third.begin < first.end < second.end < third.end
    peaks = {track.name: max(value for _, value in track.samples) for track in trace.tracks if track.samples}
    assert peaks["heap"] < 2**20 and min(peaks["mapped"], peaks["resident"]) >= 32 * 2**20
    assert any(each.name.startswith("sleep on ") for each in trace.slices)


def test_perfetto_has_compound_fields_and_losses_and_protoc_reads_it(furrow):
    data = export(furrow, "perfetto", with_losses(furrow))
    instants = {each.name: each for each in perfetto.Trace(data).instants}
    assert instants["mill:samples"].fields == {
        "count": 2,
        "values": [3, 4],
        "ratio": 0.5,
        "state": "busy (1)",
    }
    assert instants["mill:samples"].begin == EPOCH + 6000
    assert instants["events lost"].fields["count"] == 12
    decoded = furrow.run("protoc", "--decode_raw", input=data.decode(errors="surrogateescape")).stdout
    assert decoded.count("    9: 3\n") == 4


def test_perfetto_starts_interning_afresh_when_names_abound(furrow):
    trace = perfetto.Trace(
        export(furrow, "perfetto", scenes.record(furrow, "crowd", 70_000, helpers=["--roctx"]))
    )
    assert trace.clearings == 2
    assert [each.name.lstrip("<") for each in trace.slices] == [str(number) for number in range(70_000)]


def test_chrome_has_the_same(furrow):
    events = chrome_events(furrow, scenes.record(furrow))
    stacks, paths = defaultdict(list), Counter()
    for each in events:
        stack = stacks[each["pid"], each.get("tid")]
        if each["ph"] == "B":
            stack.append(each)
            paths[tuple(outer["name"] for outer in stack)] += 1
        elif each["ph"] == "E":
            assert stack.pop()["ts"] <= each["ts"]
    assert not any(stacks.values())
    assert paths["main", "tour", "scenes:round", "branch", "leaf"] == 20
    assert paths["main", "tour", HOSTILE, scenes.ODD, "nap"] == 1

    def of(phase):
        return [each for each in events if each["ph"] == phase]

    assert {(each["name"], each["args"]["name"]) for each in of("M")} >= {
        ("process_name", "scenes"),
        ("thread_name", "<b>helper\ufffd"),
    }
    begun, ended = ([(each["name"], each["cat"], each["id"]) for each in of(phase)] for phase in "be")
    assert sorted(begun) == sorted(ended) and len(set(begun)) == len(begun)
    assert [name for name, _, _ in begun if not name.startswith("hold ")] == ["scenes:first", "copy", "copy"]
    assert any(name.startswith("hold till") for name, _, _ in begun) == ("--locks" in scenes.HELPERS)
    of("i")[0]["args"].pop("context.ip", None)
    assert of("i")[0]["args"] == {"number": -5, "real": 1.5, "text": HOSTILE, "address": 16}
    assert [each["args"]["value"] for each in of("C") if each["name"] == "scenes:level"] == list(range(-2, 8))


def test_holds_are_beside_their_thread_however_they_overlap(furrow):
    script = Script()
    for start in range(0, 1000, 100):
        for time, operation in enumerate(["lock_acq", "lock_acq", "unlock", "unlock"]):
            script.mutex(start + time + 1, operation, time % 2 + 1)
    trace = perfetto.Trace(export(furrow, "perfetto", script.write(furrow.fresh("trace"))))
    holds = [track for track in trace.tracks if track.name == "holds"]
    assert [track.parent.tid for track in holds] == [10, 10]
    found = [(each.name, each.begin - EPOCH, each.end - EPOCH) for track in holds for each in track.slices]
    assert sorted(found) == [
        (f"hold mutex {mutex:#x}", start + mutex, start + mutex + 2)
        for mutex in (1, 2)
        for start in range(0, 1000, 100)
    ]


def random_slices(seed):
    """Events of two threads, and the calls and ranges that they make; some of those overlap."""
    chance = random.Random(seed)
    events, slices, begins = [], [], defaultdict(list)
    latest = defaultdict(list)

    def add(thread, kind, ends):
        time = 10 * (len(events) + 1)
        events.append(event(time, 1 + 2 * kind + ends, b"" if kind else struct.pack("<Q", 0x1000), thread))
        if ends:
            slices.append((f"mill:{kind}" if kind else "0x1000", begins[thread, kind].pop(), EPOCH + time))
            del latest[thread][-1 - latest[thread][::-1].index(kind)]
        else:
            begins[thread, kind].append(EPOCH + time)
            latest[thread].append(kind)

    for _ in range(200):
        thread = chance.choice([7, 8])
        if not latest[thread] or chance.random() < 0.5:
            add(thread, chance.randrange(8), False)
        else:
            add(
                thread,
                chance.choice(latest[thread]) if chance.random() < seed / 100 else latest[thread][-1],
                True,
            )
    for thread, kinds in latest.items():
        while kinds:
            add(thread, kinds[-1], True)
    return events, slices


@pytest.mark.parametrize("seed", range(0, 24, 2))
def test_every_slice_keeps_its_own_ends_however_they_overlap(furrow, seed):
    classes = [(f"lttng_ust_cyg_profile_fast:func_{end}", "u64 _addr;") for end in ("entry", "exit")]
    classes += [(f"mill:{kind}_{end}", "") for kind in range(1, 8) for end in ("begin", "end")]
    metadata = PREAMBLE + "".join(
        f'event {{ name = "{name}"; id = {number}; stream_id = 0; fields := struct {{ {fields} }}; }};'
        for number, (name, fields) in enumerate(classes, 1)
    )
    events, expected = random_slices(seed)
    trace = perfetto.Trace(
        export(furrow, "perfetto", write(furrow.fresh("trace"), [packet(events)], metadata=metadata))
    )
    assert sorted((each.name, each.begin, each.end) for each in trace.slices) == sorted(expected)
    if seed == 0:
        assert all(track.tid for track in trace.tracks if track.slices)


def test_chrome_counts_microseconds_from_a_stated_origin(furrow):
    trace = write(furrow.fresh("trace"), [packet([tick(1, 500), tick(2, 1_234_507)])])
    whole = json.loads(furrow("export", "--to=chrome", "-o", "-", trace).stdout)
    assert whole["otherData"]["origin_ns"] == str(EPOCH + 500)
    assert [each["ts"] for each in whole["traceEvents"] if each["ph"] == "i"] == [0, 1234.007]
    (loss,) = (each for each in chrome_events(furrow, with_losses(furrow)) if each.get("cat") == "loss")
    assert loss["args"]["count"] == 12


@not_sanitized
def test_folded_stacks_add_up_to_the_reports(furrow):
    trace = scenes.record(furrow)
    stacks = folded(furrow, trace)
    functions = json.loads(furrow("report", "functions", "--json", trace).stdout)["functions"]
    assert sum(stacks.values()) == sum(each["self_ns"] for each in functions)
    assert stacks["main;tour;nap"] >= 60e6 and "main;tour;branch;leaf" in stacks
    assert f"main;tour;{scenes.ODD.replace(';', ':')};nap" in stacks

    memory = json.loads(furrow("report", "memory", "--json", trace).stdout)
    leaked = folded(furrow, trace, "--weight=leaked")
    assert sum(leaked.values()) == memory["live_bytes"]
    assert [weight for stack, weight in leaked.items() if stack.endswith("main;tour;forget")] == [77777]
    assert sum(folded(furrow, trace, "--weight=allocations").values()) == memory["allocations"]


@not_sanitized
def test_folded_stacks_are_of_allocations_if_there_are_no_calls(furrow):
    trace = scenes.record(furrow, helpers=["--roctx", "--memory"])
    assert folded(furrow, trace) == folded(furrow, trace, "--weight=allocated")
    assert 77777 in folded(furrow, trace).values()


def test_folded_stacks_say_what_to_record_and_leave_the_file_alone(furrow):
    output = furrow.fresh("kept")
    output.write_text("precious")
    complaint = furrow("export", "--to=folded", "-o", output, with_losses(furrow), status=1).stderr
    assert "--functions" in complaint and "--memory" in complaint
    assert output.read_text() == "precious"


@pytest.mark.parametrize("kind", ["perfetto", "chrome"])
def test_failure_to_write_names_the_file(furrow, kind):
    trace = with_losses(furrow)
    for path, cause in (("/dev/full", "No space left"), (furrow.folder / "no" / "file", "No such file")):
        assert re.search(
            f"{path}.*{cause}", furrow("export", "--to", kind, "-o", path, trace, status=1).stderr
        )


@pytest.mark.parametrize("command", ["export --to=chrome -o", "export --to=folded -o", "report --html"])
def test_the_trace_itself_is_not_overwritten(furrow, command):
    trace = with_losses(furrow)
    for file in filter(lambda path: path.is_file(), trace.iterdir()):
        before = file.read_bytes()
        assert "part of the trace" in furrow(*command.split(), file, trace, status=2).stderr
        assert file.read_bytes() == before


def test_a_damaged_trace_gives_a_whole_file_and_status_1(furrow):
    trace = write(furrow.fresh("trace"), [packet([tick(1)]), packet([tick(2)], 1)[:-3]])
    assert len(perfetto.Trace(export(furrow, "perfetto", trace, status=1)).instants) == 1


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["-o", "x"], "--to"),
        (["--to=svg", "-o", "x"], "perfetto"),
        (["--to=chrome"], "-o"),
        (["--to=chrome", "-o", "x", "--weight=leaked"], "--weight"),
    ],
)
def test_wrong_calls(furrow, words, complaint):
    assert complaint in furrow("export", *words, with_losses(furrow), status=2).stderr


@not_sanitized
def test_memory_does_not_follow_the_trace(furrow):
    traces = [scenes.record(furrow, "calls", calls) for calls in (100_000, 600_000)]
    exports = [["export", "--to", kind, "-o", "/dev/null"] for kind in ("perfetto", "chrome", "folded")]
    for command in (*exports, ["report"]):
        small_kib, large_kib = (
            int(furrow.run("time", "--format=%M", furrow.command, *command, trace).stderr.split()[-1])
            for trace in traces
        )
        assert large_kib < small_kib + 20_000, command
