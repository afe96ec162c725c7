"""Programs that were built against the real LTTng-UST, and are recorded as they are."""

import re

import pytest

from harness import PROGRAMS, REPOSITORY, not_sanitized
from scripted_traces import report
from test_lttng_api import check_messages

pytestmark = not_sanitized

BARE = ["--no-context"]
# Takes back what `furrow env` has set.
UNAWARE = ["env", "-u", "CPATH", "-u", "LIBRARY_PATH", "-u", "LD_LIBRARY_PATH"]
LIBRARIES = ["-llttng-ust", "-llttng-ust-common"]
ROUND = [
    "model:bare shipped:bare: { }",
    "shipped:numbers: { narrow = -10, wide = 18446744073709551605, hex = 0xA, port = -10, host = 0x7F000001, "
    'single = 2.5, twice = -1.25, size = ( "ten" : container = 10 ), lack = ( "none" : container = -1 ) }',
    "shipped:runs: { fixed = [ [0] = 1, [1] = 32 ], turned = [ [0] = 0x100 ], _varying_length = 2, "
    'varying = [ [0] = 0x1, [1] = 0x20 ], head = "hel", _piece_length = 2, piece = "he", whole = "hello", '
    'absent = "(null)" }',
    "shipped:enter: { id = 1 }",
    "shipped:leave: { id = 2 }",
]
OLDER = [
    'older:item: { id = -1, text = "one", _bytes_length = 2, bytes = [ [0] = 0x6F, [1] = 0x6E ] }',
    'older:item: { id = 2, text = "two", _bytes_length = 2, bytes = [ [0] = 0x74, [1] = 0x77 ] }',
    'lttng_ust_tracef:event: { _msg_length = 1, msg = "4" }',
]


def build(furrow, *words, compiler="gcc"):
    """Like furrow.build(), with the system's headers and libraries alone."""
    output = furrow.fresh("built")
    words = [PROGRAMS / word if str(word).endswith((".c", ".cpp")) else word for word in words]
    furrow.run(*UNAWARE, compiler, "-O2", "-Wall", "-Werror", f"-I{PROGRAMS}", "-o", output, *words)
    return output


def program(furrow, *flags, compiler="gcc"):
    return build(furrow, "shipped.c", "shipped_provider.c", *flags, *LIBRARIES, compiler=compiler)


def provider(furrow, *flags):
    return build(furrow, "shipped_provider.c", "-shared", "-fPIC", *flags, *LIBRARIES)


def loose_program(furrow, *flags):
    return build(furrow, "shipped.c", "-DTRACEPOINT_PROBE_DYNAMIC_LINKAGE", *flags)


def older_provider(furrow, version=1):
    library = furrow.prefix / "lib/furrow/lttng/lib/liblttng-ust.so.0"
    return build(furrow, "older_provider.cpp", "-shared", "-fPIC", f"-I{REPOSITORY}/src",
                 f"-DCLAIMED_VERSION={version}", library, compiler="g++")


def record(furrow, *command, options=()):
    """Returns the events and the warnings. `furrow record` has to do without `furrow env`."""
    trace = furrow.fresh("trace")
    result = furrow.run(*UNAWARE, furrow.command, "record", "-o", trace, *BARE, *options, "--", *command)
    return furrow.events(trace), result.stderr


def test_the_structures_agree_with_the_real_headers(furrow):
    build(furrow, "layouts.cpp", "-std=c++20", "-fsyntax-only", f"-I{REPOSITORY}/src", compiler="g++")


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", ""),
        ("gcc", "-D_LGPL_SOURCE"),
        ("gcc", "-O0 -fno-pie -no-pie"),
        ("gcc", "-D_LGPL_SOURCE -fno-pie -no-pie -Wl,-z,now"),
        ("clang", ""),
        ("g++", "-Wno-narrowing"),
    ],
)
def test_each_kind_of_field(furrow, compiler, flags):
    built = program(furrow, *flags.split(), compiler=compiler)
    needed = furrow.run("readelf", "--dynamic", built).stdout
    assert "[liblttng-ust.so.1]" in needed and "libfurrow" not in needed
    assert record(furrow, built, "round")[0] == ROUND


def test_long_strings(furrow):
    lengths = [0, 100, 5000, 200_000, 1]
    events, _ = record(furrow, program(furrow), *(f"text={length}" for length in lengths))
    assert events == [f'shipped:text: {{ text = "{"x" * length}" }}' for length in lengths]


@pytest.mark.parametrize("flags", ["", "-fno-pie -no-pie"])
def test_messages(furrow, flags):
    # LTTng 2.13 has only the long name.
    short = "-Dvtracelog(level, ...)=lttng_ust_vtracelog(LTTNG_UST_TRACEPOINT_LOGLEVEL_ERR, __VA_ARGS__)"
    events, _ = record(furrow, build(furrow, "messages.c", short, *flags.split(), *LIBRARIES))
    check_messages(events)


def test_filters(furrow):
    built = program(furrow)
    for expression, kept in [
        ("id == 2", [4]),
        ("hidden == 11 && narrow == -10 && single == 2.5 && twice < -1 && size == 10", [1]),
        ("port == -10 && host == 0x7f000001", [1]),
        ("hidden == 10", []),
        ('whole == "he*" && piece == "he" && fixed[1] == 32 && unseen[2] == 3 && _varying_length == 2', [2]),
    ]:
        events, _ = record(furrow, built, "round", options=["--filter", expression])
        assert events == [ROUND[index] for index in kept], expression


@pytest.mark.parametrize("flags", ["", "-D_LGPL_SOURCE"])
def test_a_fork(furrow, flags):
    assert record(furrow, program(furrow, *flags.split()), "round", "fork", "round")[0] == 3 * ROUND


@pytest.mark.parametrize("flags", ["", "-D_LGPL_SOURCE -llttng-ust-common"])
def test_a_provider_that_comes_and_goes(furrow, flags):
    visit = [f"open={provider(furrow, *flags.split())}", "round", "close", "round"]
    assert record(furrow, loose_program(furrow, *flags.split()), "round", *visit, *visit)[0] == 2 * ROUND


def test_a_provider_of_an_unknown_version_is_skipped_and_reported(furrow):
    unknown = provider(furrow, "-DCLAIMED_VERSION=99")
    steps = [f"open={unknown}", "round", "close", f"open={provider(furrow)}", "round"]
    events, warnings = record(furrow, loose_program(furrow), *steps)
    assert events == ROUND
    assert re.search("the provider shipped of .* was not recorded: its version, 99, is unknown", warnings)


def test_two_sessions_with_their_own_rules(furrow):
    built = program(furrow)
    bare = ["--no-context"]
    with furrow.session(("enable-event", "shipped:*", "--filter", "id == 1"), create=bare) as filtered:
        with furrow.session(("enable-event", "shipped:*", "--loglevel", "ERR"), create=bare) as severe:
            furrow.run(built, "round")
    assert (furrow.events(filtered), furrow.events(severe)) == ([ROUND[3]], [ROUND[0]])


def test_an_rpath_that_leads_to_other_libraries(furrow):
    for name in ["liblttng-ust.so.1", "liblttng-ust-tracepoint.so.1", "liblttng-ust-common.so.1"]:
        (furrow.folder / name).write_text("not Furrow's")
    built = program(furrow, "-D_LGPL_SOURCE", "-Wl,--disable-new-dtags,-rpath,/absent:$ORIGIN")
    assert "liblttng-ust.so.1" in furrow.run(built, status=127).stderr
    assert record(furrow, built, "round")[0] == ROUND


def test_context_providers_of_both_sonames(furrow):
    flags = ["-std=c++20", "-shared", "-fPIC", f"-I{REPOSITORY}/src"]
    providers = build(furrow, "context_providers.cpp", *flags, compiler="g++")
    contexts = ["-e", "shipped:enter", "-t", "$app.older:name,$app.newer:known,$app.newer:other"]
    steps = [f"open={providers}", "round", "close", "round"]
    events, _ = record(furrow, program(furrow), *steps, options=contexts)
    assert [re.findall(r"_app_\w+ = { (.*?) }", event) for event in events] == [
        ['"$app.older:name"', "-42", "{"], ["{", "{", "{"]]


def test_both_sonames_in_one_process(furrow):
    events, _ = record(furrow, program(furrow), "round", f"open={older_provider(furrow)}", "close", "round")
    assert events == ROUND + OLDER + ROUND


def test_a_filter_on_an_older_provider(furrow):
    options = ["--filter", 'id == 2 && text == "two" && bytes[1] == 0x77']
    events, _ = record(furrow, loose_program(furrow), f"open={older_provider(furrow)}", options=options)
    assert events == [OLDER[1]]


def test_an_older_provider_of_an_unknown_version(furrow):
    events, warnings = record(furrow, loose_program(furrow), f"open={older_provider(furrow, version=7)}")
    assert events == [OLDER[2]]
    assert "its version, 7, is unknown" in warnings


def test_the_tracers_start_up_is_no_leak(furrow):
    program = build(furrow, "-g", "shipped.c", "shipped_provider.c", *LIBRARIES)
    trace, _ = furrow.record(program, options=["--memory"])
    leaks = report(furrow, "memory", trace)["leaks"]
    assert leaks and all(leak["kept_by_runtime"] for leak in leaks)
