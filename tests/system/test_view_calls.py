"""`furrow view --calls`, and the late entries, arguments and results of calls in all analyses."""

import json
import re

import pytest

from harness import not_sanitized
from scripted_traces import Script, by_name, pick, report, stacks

MAIN, HANDLE, PARSE, LOG = 0x1000, 0x2000, 0x3000, 0x4000
LISTING = """\
0000000000001000 T main
0000000000002000 T _ZN4shop6handleEi
0000000000003000 T parse
0000000000004000 T log_line
0000000000005000 T \x1b[2Jevil
0000000000006000 T end
"""


@pytest.fixture(autouse=True)
def symbols(furrow):
    (furrow.folder / "names").write_text(LISTING)


def written(furrow, trace):
    return trace.write(furrow.fresh("trace")) if isinstance(trace, Script) else trace


def view(furrow, trace, *options, **run_options):
    return furrow("view", "--calls", "--symbols=names", *options, written(furrow, trace), **run_options)


def outline(result):
    """The lines without their durations and threads."""
    return [line.split(" | ", 1)[1] for line in result.stdout.splitlines()[1:]]


def late(script, time, addr, begin, **rest):
    script.add(time, "furrow_calls:late_entry", addr=addr, call_site=0, age=time - begin, **rest)


def request():
    script = Script()
    script.enter(0, MAIN)
    script.enter(1000, HANDLE)
    script.add(1001, "furrow_arguments:shop::handle", id=7, path="/tea", share=0.5)
    script.enter(2000, PARSE)
    script.add(2100, "shop:parsed", size=3)
    script.add(2200, "furrow_return:parse", value=3)
    script.leave(2250, PARSE)
    script.enter(3000, LOG)
    script.enter(3100, PARSE)
    script.leave(3200, PARSE)
    script.leave(9000, LOG)
    script.add(2_000_900, "furrow_return:shop::handle", value=200)
    script.leave(2_001_000, HANDLE)
    script.add(3_000_000_000, "shop:idle")
    return script


def test_calls_are_indented_with_durations_arguments_and_events(furrow):
    result = view(furrow, request())
    assert result.stdout.splitlines() == [
        "#  DURATION      TID    FUNCTION",
        "            [     10] | main() {",
        '            [     10] |   shop::handle(id = 7, path = "/tea", share = 0.5) {',
        "            [     10] |     parse() {",
        "            [     10] |       /* shop:parsed: size = 3 */",
        "   0.250 us [     10] |     } = 3; /* parse */",
        "            [     10] |     log_line() {",
        "   0.100 us [     10] |       parse();",
        "   6.000 us [     10] |     } /* log_line */",
        "   2.000 ms [     10] |   } = 200; /* shop::handle */",
        "            [     10] |   /* shop:idle */",
        ">  3.000  s [     10] | } /* main: has not returned */",
    ]
    assert result.stderr == ""


def names(result):
    """Each line's depth, and the name of its call or event. Closing lines are left out."""
    found = (re.match(r"( *)(?:/\* )?([\w:]*\w)", line) for line in outline(result))
    return " ".join(f"{len(match[1]) // 2}{match[2]}" for match in found if match)


@pytest.mark.parametrize(
    "options, expected",
    [
        (["--min-duration=1us"], "0main 1shop::handle 2shop:parsed 2log_line 1shop:idle"),
        (["--min-duration=1h"], "0shop:parsed 0shop:idle"),
        (["--max-depth=2"], "0main 1shop::handle 2shop:parsed 1shop:idle"),
        (["--under=shop::handle", "--max-depth=2"], "0shop::handle 1parse 2shop:parsed 1log_line"),
        (["--under=shop::handle(int)", "--max-depth=1", "-x", "*"], "0shop::handle"),
        (["--under=_ZN4shop6handleEi", "--except=parse"], "0shop::handle 1log_line"),
        (["--under=parse", "--except=log_*"], "0parse 1shop:parsed"),
        (["--except=shop::*", "-e", "shop:*"], "0main 1shop:idle"),
        (["--begin=+2500ns", "--end=+5us"], "0main 1shop::handle 2log_line 3parse"),
    ],
)
def test_limits(furrow, options, expected):
    assert names(view(furrow, request(), *options)) == expected


def test_a_pattern_without_a_match_gets_the_nearest_name(furrow):
    warnings = view(furrow, request(), "--under=prase", "--except=shop::handel", "--except=main").stderr
    assert re.findall("did you mean '(.*)'", warnings) == ["parse", "shop::handle"]


@pytest.mark.parametrize(
    "options",
    [["--calls", option] for option in ("--follow", "--format=csv", "--clock-date", "--max-depth=0")]
    + [["--calls", "--min-duration=soon"], ["--under=main"]],
)
def test_what_cannot_apply_is_refused_by_name(furrow, options):
    result = furrow("view", *options, written(furrow, request()), status=2)
    assert options[-1].split("=")[0] in result.stderr


def test_a_trace_without_calls_is_an_error(furrow):
    script = Script()
    script.add(0, "shop:idle")
    assert "no function calls" in view(furrow, script, status=1).stderr


def test_threads_repairs_and_hostile_names(furrow):
    script = Script()
    script.enter(0, LOG)
    script.leave(1, LOG)
    script.add(2, "shop:title", text="\x1b]0;\n")
    script.enter(10, 0x5000, vtid=11)
    script.leave(20, MAIN)
    script.enter(30, PARSE, vtid=11)
    script.leave(40, 0x5000, vtid=11)
    result = view(furrow, script)
    assert "\x1b" not in result.stdout
    lines = [line for line in result.stdout.splitlines()[1:] if "process" not in line]
    assert [line[19:] for line in lines] == [
        "0] | main() { /* began before the trace */",
        "0] |   log_line();",
        '0] |   /* shop:title: text = "\\x1b]0;\\x0a" */',
        "0] | } /* main */",
        "1] | \\x1b[2Jevil() {",
        "1] |   parse(); /* left without an exit */",
        "1] | } /* \\x1b[2Jevil */",
    ]
    assert "[     10]" not in view(furrow, script, "--thread=11").stdout


def test_a_deep_recursion_is_not_indented_for_ever(furrow):
    script = Script()
    for time in range(1000):
        script.enter(time, PARSE)
    lines = outline(view(furrow, script))
    assert max(map(len, lines)) < 300 and lines[999].lstrip().startswith("[depth 1000] parse();")


def shortened(rounds=1):
    """As `record --min-duration` writes it. Each round has an event that comes before its call's entry."""
    script = Script()
    script.add(0, "shop:start")
    for start in range(1000, 1000 + 10_000 * rounds, 10_000):
        script.add(start + 500, "shop:step", at=start)
        if start == 1000:
            late(script, start + 4000, MAIN, 100)
        late(script, start + 4001, HANDLE, start)
        script.add(start + 4002, "furrow_arguments:shop::handle", id=start)
        late(script, start + 4003, PARSE, start + 1000)
        script.add(start + 4004, "furrow_arguments:parse", size=1)
        script.leave(start + 4010, PARSE)
        script.add(start + 4900, "furrow_return:shop::handle", value=0)
        script.leave(start + 5000, HANDLE)
    script.leave(10_000 * rounds, MAIN)
    return script


def test_late_entries_enclose_the_events_of_their_calls(furrow):
    rounds = 500
    result = view(furrow, shortened(rounds))
    expected = ["/* shop:start */", "main() {"]
    for start in range(1000, 1000 + 10_000 * rounds, 10_000):
        expected += [f"  shop::handle(id = {start}) {{", f"    /* shop:step: at = {start} */"]
        expected += ["    parse(size = 1);", "  } = 0; /* shop::handle */"]
    assert outline(result) == expected + ["} /* main */"]
    assert "left out short calls" in result.stderr


def test_reports_time_late_calls_from_their_begin(furrow):
    trace = written(furrow, shortened(2))
    functions = report(furrow, "functions", trace, "--symbols=names")
    assert {path: pick(node, "calls", "total_ns") for path, node in stacks(functions).items()} == {
        "main": (1, 19_900),
        "main;shop::handle(int)": (2, 10_000),
        "main;shop::handle(int);parse": (2, 6020),
    }
    assert "Short calls were left out" in functions["warnings"][0]
    events = report(furrow, "events", trace)
    counts = {name: row["count"] for name, row in by_name(events["events"]).items()}
    assert pick(counts, "furrow_arguments:*", "furrow_return:*", "furrow_calls:late_entry") == (4, 2, 5)
    stored = json.loads(furrow("info", "--json", trace).stdout)["events"]
    assert sum(counts.values()) == events["event_count"] == stored
    assert not any("values" in row and row["values"] for row in events["events"])


def test_a_window_has_the_calls_whose_entries_lie_after_it(furrow):
    functions = report(furrow, "functions", shortened(), "--symbols=names", "--end=+3us")
    assert list(stacks(functions)) == ["main", "main;shop::handle(int)", "main;shop::handle(int);parse"]


def test_exports_and_queries_place_late_calls_at_their_begin(furrow):
    trace = written(furrow, shortened())
    furrow("export", "--to=chrome", "--symbols=names", "-o", "out.json", trace)
    marks = json.loads((furrow.folder / "out.json").read_text())["traceEvents"]
    assert [(mark["name"], mark["ts"]) for mark in marks if mark["ph"] in "Bi"] == [
        ("shop:start", 0),
        ("main", 0.1),
        ("shop::handle(int)", 1),
        ("shop:step", 1.5),
        ("parse", 2),
    ]
    answer = furrow("query", "--format=csv", "select duration_ns from calls order by depth", trace).stdout
    assert answer.split()[1:] == ["9900", "5000", "3010"]


def test_calls_that_end_at_a_tail_jump_are_named(furrow):
    script = Script()
    script.enter(0, PARSE)
    script.add(10, "furrow_calls:cut_short", addr=PARSE)
    script.leave(20, PARSE)
    script.add(30, "furrow_calls:cut_short", addr=LOG)
    trace = written(furrow, script)
    [warning] = report(furrow, "functions", trace, "--symbols=names")["warnings"]
    assert warning.startswith("The calls of parse can end at a tail jump")
    result = view(furrow, trace)
    assert outline(result) == ["parse();"] and "calls of parse can end" in result.stderr


def test_an_impossible_age_breaks_nothing(furrow):
    script = Script()
    script.add(0, "shop:start")
    for age in (2**64 - 1, 2**63, 10**18):
        script.add(100, "furrow_calls:late_entry", addr=MAIN, call_site=0, age=age)
    script.leave(200, MAIN)
    assert report(furrow, "functions", script)["total_ns"] <= 200


def test_a_program_that_writes_late_entries_in_several_threads(furrow):
    trace, _ = furrow.record(furrow.build("late_calls.c", package="furrow"), options=["--lossless"])
    lines = furrow("view", "--calls", "--under=serve", trace).stdout.splitlines()[1:]
    threads = {}
    for line in lines:
        if "/* thread" not in line:
            threads.setdefault(line[12:21], []).append(line.split(" | ")[1])
    expected = []
    for number in range(300):
        expected += [f'serve(number = {number}, path = "/tea") {{', f"  /* shop:step: number = {number} */"]
        expected += ["  parse();", f"}} = {-number}; /* serve */"]
    assert list(threads.values()) == [expected] * 3
    functions = report(furrow, "functions", trace)
    assert {path: node["calls"] for path, node in stacks(functions).items()} == {
        "serve": 900,
        "serve;parse": 900,
    }
    assert "calls of parse can end at a tail jump" in functions["warnings"][-1]


@not_sanitized
@pytest.mark.parametrize("option", ["--functions", "--functions=fast"])
def test_a_recording_and_its_pack(furrow, option):
    built = furrow.build("switching.cpp", "-std=c++17", "-finstrument-functions", package=None)
    program = furrow.folder / "switching"
    program.write_bytes(built.read_bytes())
    program.chmod(0o755)
    trace, _ = furrow.record(program, "fibers", options=[option])
    before = furrow("view", "--calls", trace).stdout
    assert len(re.findall(r"\| +knead\(\)", before)) == 3 and "switched out" in before
    furrow("pack", "-o", "packed.furrow", trace)
    program.unlink()
    assert furrow("view", "--calls", "packed.furrow").stdout == before


@not_sanitized
def test_losses_are_marked(furrow):
    program = furrow.build("switching.cpp", "-finstrument-functions", package=None)
    trace, _ = furrow.record(program, "outrun", options=["--functions", "--discard", "--buffer-size=16K"])
    result = furrow("view", "--calls", trace)
    assert re.search(r"/\* lost: [\d,]+ events", result.stdout) and "has lost events" in result.stderr
