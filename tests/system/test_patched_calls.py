"""--call, on programs that were not built for tracing, and the limits that it shares with --functions."""

import json
import re
from pathlib import Path

import pytest

from patched import build, calls, functions, needs_hooks, plug_in, tree
from symbolized import build_rust

pytestmark = needs_hooks

BUILDS = {
    "optimized": ([], None),
    "unoptimized": (["-O0"], None),
    "small": (["-Os", "-no-pie", "-fno-pie", "-fcf-protection"], None),
    "clang": (["-fno-plt"], "clang"),
}
TREE = "top{quick{leaf;leaf;}slow{leaf;nap;leaf;}quick{leaf;leaf;}}"


def record(furrow, program, *words, options):
    """The program's output must be what it is without Furrow."""
    trace, result = furrow.record(program, *words, options=options)
    assert result.stdout == furrow.run(program, *words).stdout
    return trace, result.stderr


@pytest.mark.parametrize("kind", BUILDS)
def test_each_call_of_each_shape_is_counted_or_the_function_is_named(furrow, kind):
    flags, compiler = BUILDS[kind]
    program = build(furrow, "plain.c", *flags, compiler=compiler)
    options = ["--call=shape_*", "--call=tight_*", "--call=choose", "--call=blend"]
    trace, messages = record(furrow, program, "shapes", options=options)
    once = "one_byte marked loop early_target early_call red_zone relative conditional_tail lock_skipped"
    expected = {f"shape_{name}": 10 for name in once.split()}
    assert calls(furrow, trace) == expected | {
        "shape_short": 35,
        "tight_framed": 10,
        "tight_short": 10,
        "choose": 6,
        "blend": 1,
    }
    assert "no room for a jump: tight_hopeless" in messages
    assert "addresses of its own instructions: shape_with_data" in messages
    assert "shape_early_call{shape_short;}shape_red_zone;" in tree(furrow, trace)
    events = "".join(furrow.events(trace))
    assert events.count("func_entry") == events.count("func_exit")


@pytest.mark.parametrize("kind", BUILDS)
def test_calls_nest_as_in_the_source_despite_tail_calls(furrow, kind):
    flags, compiler = BUILDS[kind]
    trace, _ = record(
        furrow,
        build(furrow, "plain.c", *flags, compiler=compiler),
        "tree",
        options=["--call=*", "--under=top"],
    )
    assert tree(furrow, trace) == TREE


@pytest.mark.parametrize("mode, function, least", [("tree", "nap", 60e6), ("tails", "through_pointer", 30e6)])
def test_a_tail_call_into_a_library_counts_towards_the_duration(furrow, mode, function, least):
    trace, _ = record(furrow, build(furrow, "plain.c"), mode, options=[f"--call={function}"])
    assert functions(furrow, trace)[function]["total_ns"] >= least


@pytest.mark.parametrize("how", ["--call=*", "--functions"])
@pytest.mark.parametrize(
    "limits, expected",
    [
        (["--under=top", "--max-depth=2"], "top{quick;slow;quick;}"),
        (["--under=slow"], "slow{leaf;nap;leaf;}"),
        (["--under=top", "--except=q*"], "top{slow{leaf;nap;leaf;}}"),
        (["--min-duration=55ms"], "main{top{slow{nap;}}}"),
    ],
)
def test_limits_keep_the_trace_small(furrow, how, limits, expected):
    program = build(furrow, "plain.c", *(["-finstrument-functions"] if how == "--functions" else []))
    trace, _ = record(furrow, program, "tree", options=[how, *limits])
    assert tree(furrow, trace) == expected


def test_long_calls_that_end_in_exit_are_kept(furrow):
    trace, _ = record(furrow, build(furrow, "plain.c"), "exit", options=["--call=*", "--min-duration=50ms"])
    assert calls(furrow, trace) == {"main": 1, "give_up": 1}


@pytest.mark.parametrize(
    "end, status, options",
    [
        ("exit", 0, "--call=*"),
        ("kill", 137, "--call=*"),
        ("never", 0, "--call=* --duration=1.5s"),
        ("kill", 137, "--functions"),
        ("kill", 137, "--call=* -t pid_ns --profile"),
        ("kill", 137, "--call=* --flight-recorder"),
    ],
)
def test_long_calls_that_never_return_are_kept(furrow, end, status, options):
    program = build(furrow, "plain.c", *(["-finstrument-functions"] if options == "--functions" else []))
    options = [*options.split(), "--min-duration=200ms"]
    trace, result = furrow.record(program, "hang", end, options=options, status=status)
    found = functions(furrow, trace)
    assert found["hang"]["calls"] == found["main"]["calls"] == 2 and "nap" not in found
    assert 1e9 < found["hang"]["total_ns"] < 10e9 and "no call" not in result.stderr


def test_a_long_call_that_was_seen_running_counts_once(furrow):
    trace, _ = record(furrow, build(furrow, "plain.c"), "tree", options=["--call=*", "--min-duration=1ms"])
    assert tree(furrow, trace) == "main{top{slow{nap;}}}"


def test_a_hook_takes_no_more_stack_than_the_manual_says(furrow):
    _, result = furrow.record(
        build(furrow, "plain.c"), "stack", options=["--call=leaf", "--filter=addr != 0"]
    )
    assert 300 < int(result.stdout) <= 5000


def test_a_debugger_unwinds_from_a_trampoline(furrow):
    command = ["gdb", "-batch", "-ex", "run", "-ex", "backtrace", "--args", build(furrow, "plain.c"), "fault"]
    _, result = furrow.record(*command, options=["--call=peek@plain"])
    assert re.search(r"#0 .* in \?\? .*\n#1 .* peek .*\n#2 .* main ", result.stdout)


def test_functions_with_tracepoints_are_patched_around_their_sequences(furrow):
    trace, result = furrow.record(furrow.load, "threads=4", "emit=5000", options=["--call=*"])
    assert "skipped" not in result.stderr and calls(furrow, trace)["main"] == 1
    assert furrow.sequences(trace) == furrow.sequences(
        furrow.record(furrow.load, "threads=4", "emit=5000")[0]
    )


@pytest.mark.skipif(" avx " not in Path("/proc/cpuinfo").read_text(), reason="needs AVX")
@pytest.mark.parametrize(
    "options",
    [
        "",
        "--min-duration=1ns",
        "--min-duration=1s --arguments",
        "--arguments",
        "--probe=*:*",
        "--filter=addr",
        "--clock=monotonic -t procname",
        "--buffer-size=4K",
    ],
)
def test_no_hook_changes_a_register(furrow, options):
    _, result = furrow.record(build(furrow, "registers.c"), options=["--call=idle", *options.split()])
    assert result.stdout == "" and "skipped" not in result.stderr


def test_the_arguments_of_rust(furrow):
    trace, _ = record(furrow, build_rust(furrow, "sum.rs", "-g"), options=["--call=sum::add", "--arguments"])
    assert "sum::add(a = -1, d = 2.5) = 1.5;" in furrow("view", "--calls", trace).stdout


def test_a_library_that_is_loaded_in_a_sandbox_is_named(furrow):
    program = furrow.build("confining.c", "-lseccomp")
    _, result = furrow.record(program, "kill=socket", f"load={plug_in(furrow)}", options=["--call=main"])
    assert "loaded a library under a seccomp filter" in result.stderr


def test_instrumented_functions_are_not_counted_twice(furrow):
    program = build(furrow, "plain.c", "-finstrument-functions")
    trace, _ = record(furrow, program, "tree", options=["--functions", "--call=*", "--call=usleep@libc"])
    assert tree(furrow, trace) == "main{" + TREE.replace("nap;", "nap{usleep;}") + "}"


def test_longjmp_ends_the_calls_that_it_leaves(furrow):
    trace, _ = record(furrow, build(furrow, "plain.c"), "jump", options=["--call=*"])
    assert tree(furrow, trace) == "main{climb{sink_deep{sink_deep{sink_deep;}}leaf;}}"


def test_deep_recursion(furrow):
    trace, _ = record(furrow, build(furrow, "plain.c"), "deep", options=["--call=descend"])
    assert "".join(re.findall("func_e(n|x)", "".join(furrow.events(trace)))) == "n" * 20001 + "x" * 20001


def test_fibers_keep_their_own_calls(furrow):
    trace, _ = record(furrow, build(furrow, "plain.c"), "fibers", options=["--call=*"])
    assert calls(furrow, trace).items() >= {"resume": 2, "fiber": 1, "yield": 1, "leaf": 1}.items()
    events = "".join(furrow.events(trace))
    assert events.count("func_entry") == events.count("func_exit")


def test_children_and_the_programs_that_they_run_are_patched(furrow):
    trace, _ = record(furrow, build(furrow, "plain.c"), "fork", options=["--call=quick", "--call=climb"])
    assert calls(furrow, trace) == {"quick": 1, "climb": 1}


@pytest.mark.parametrize("library", ["", "@plug", "@libplug.so", "@*/libplug*"])
def test_a_library_is_patched_each_time_before_its_constructor_runs(furrow, library):
    options = [f"--call=plug_work{library}"]
    trace, messages = record(furrow, build(furrow, "plain.c"), "plug-in", plug_in(furrow), options=options)
    assert calls(furrow, trace) == {"plug_work": 6}
    assert "warning" not in messages


def test_a_fault_in_a_moved_instruction_unwinds(furrow):
    program = build(furrow, "plain.c")
    plain = int(furrow.run(program, "fault").stdout.split()[0])
    _, result = furrow.record(program, "fault", options=["--call=peek"])
    # The trampoline is one more.
    assert int(result.stdout.split()[0]) == plain + 1


def test_all_of_libc_can_be_traced(furrow):
    script = (
        "seq 1000 | sort -r | head -1; /usr/bin/python3 -c 'import threading; threading.Thread().start()'"
    )
    trace, _ = record(furrow, "sh", "-c", script, options=["--call=*@libc", "--memory", "--locks"])
    assert calls(furrow, trace)["malloc"] > 100


@pytest.mark.parametrize(
    "compiler, level", [("g++", "-O2"), ("g++", "-O0"), ("clang++", "-O2"), ("clang++", "-O0")]
)
def test_names_exceptions_and_arguments_of_cpp(furrow, compiler, level):
    program = build(furrow, "plain_classes.cpp", level, compiler=compiler)
    trace, _ = record(furrow, program, options=["--call=shop::*", "--arguments"])
    events = "\n".join(furrow.events(trace))
    for label in [r"a \"b\"", "(unreadable)", "(null)"]:
        assert f'small = -1, large = {1 << 40}, ratio = 0.5, label = "{label}", mood = -2,' in events
    assert "{ first = 3, second = 8.5, third = 9, fourth = 10, fifth = 11 }" in events
    assert re.search(r"furrow_return:shop::weigh: .* value = 2.75", events)
    assert re.search(r'furrow_return:shop::name_of: .* value = "one"', events)

    trace, _ = record(
        furrow, program, options=["--call=shop::*", "--under=shop::attempt", "--except=*::Cart"]
    )
    assert tree(furrow, trace) == "shop::attempt{shop::order{shop::refuse;shop::Cart::~Cart;}shop::settle;}"
    for pattern, count in [("shop::Cart::add", 2), ("shop::Cart::add(int)", 1), ("_ZN4shop4Cart3addEPKc", 1)]:
        trace, _ = record(furrow, program, options=[f"--call={pattern}"])
        assert sum(calls(furrow, trace).values()) == count


def test_arguments_wait_for_the_least_duration(furrow):
    options = ["--call=nap", "--call=leaf", "--arguments", "--min-duration=50ms"]
    trace, _ = record(furrow, build(furrow, "plain.c"), "tree", options=options)
    assert "nap(microseconds = 60000)" in furrow("view", "--calls", trace).stdout.replace("=6", " = 6")


@pytest.mark.parametrize(
    "options, message",
    [
        (["--call=qiuck"], "--call 'qiuck' matches no function; did you mean 'quick'?"),
        (["--call=top", "--except=slwo"], "--except 'slwo' matches no function; did you mean 'slow'?"),
        (["--call=*@libcc"], "matches no library that was loaded; did you mean 'libc'?"),
        (["--call=top"], "no call was recorded"),
        (["--call=strlen@libc"], "variants that the loader chooses from: strlen"),
    ],
)
def test_what_is_not_traced_is_named(furrow, options, message):
    assert message in record(furrow, build(furrow, "plain.c"), "jump", options=options)[1]


def test_binaries_without_symbols_or_dwarf_say_so(furrow):
    stripped = build(furrow, "plain.c", "-s")
    assert "is stripped" in record(furrow, stripped, "jump", options=["--call=sink_deep"])[1]
    bare = build(furrow, "plain.c", "-g0")
    assert "has no DWARF" in record(furrow, bare, "jump", options=["--call=climb", "--arguments"])[1]


@pytest.mark.parametrize(
    "options, message",
    [
        (["--arguments"], "--arguments applies only to --call"),
        (["--max-depth=2"], "--max-depth applies only to --call and --functions"),
        (["--functions=fast", "--under=f"], "--functions=fast cannot go with --under"),
        (["--call=@libc"], "expected FUNCTION or FUNCTION@LIBRARY"),
        (["--call=f", "--min-duration=soon"], "--min-duration takes a time"),
        (["--probe=gc"], "expected PROVIDER:NAME"),
        (["--probe=a:b(text)"], "'text' in 'a:b(text)' is no type"),
        (["--duration=0"], "--duration takes a time"),
        (["--pid=1"], "--pid takes the place of a command"),
    ],
)
def test_wrong_options_are_refused(furrow, options, message):
    assert message in furrow.record("true", options=options, status=2)[1].stderr


def test_the_listing_has_functions_and_why_some_are_skipped(furrow):
    program = build(furrow, "plain.c")
    listed = {
        row["name"]: row["skipped"]
        for row in json.loads(furrow("probes", "--json", program).stdout)["functions"]
    }
    assert listed["top"] is None and "no room" in listed["tight_hopeless"]
    skipped = furrow("probes", "--skipped", program).stdout
    assert re.findall(r"function +(\w+)", skipped) == ["shape_with_data", "tight_hopeless"]
    assert "is no executable or library" in furrow("probes", "/etc/passwd", status=1).stderr
