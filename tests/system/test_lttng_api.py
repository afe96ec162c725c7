import re

import pytest

from harness import REPOSITORY, not_sanitized

BARE = ["--no-context"]
ROUND = [
    'model:"bare" kinds:bare: { }',
    'kinds:numbers: { narrow = 4, hex = 0xA, port = -10, single = 2.5, size = ( "ten" : container = 10 ) }',
    "kinds:runs: { fixed = [ [0] = 1, [1] = 32 ], _varying_length = 2, varying = [ [0] = 0x1, [1] = 0x20 ], "
    'head = "hel", _piece_length = 2, piece = "he", whole = "hello" }',
    "kinds:enter: { id = 1 }",
    "kinds:leave: { id = 2 }",
    "kinds:wide: { sum = 496 }",
]


def provider(furrow):
    return furrow.build("kinds_provider.c", "-shared", "-fPIC", name="libkinds.so")


def loose_program(furrow):
    return furrow.build("kinds.c", "-DTRACEPOINT_PROBE_DYNAMIC_LINKAGE", "-ldl", package=None)


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-std=gnu99"),
        ("gcc", "-O0 -no-pie"),
        ("clang", "-std=gnu11"),
        ("g++", "-std=c++11"),
        ("clang++", "-Wno-deprecated -std=c++20"),
    ],
)
def test_a_static_provider(furrow, compiler, flags):
    program = furrow.build("kinds.c", "kinds_provider.c", *flags.split(), compiler=compiler)
    assert furrow.events(furrow.record(program, options=BARE)[0]) == ROUND


def test_a_shared_provider(furrow):
    program = furrow.build("kinds.c", provider(furrow))
    assert furrow.events(furrow.record(program, options=BARE)[0]) == ROUND


def test_a_provider_that_comes_and_goes(furrow):
    trace, _ = furrow.record(loose_program(furrow), provider(furrow), options=BARE)
    assert furrow.events(trace) == ROUND


@not_sanitized
def test_a_preloaded_provider(furrow):
    trace, _ = furrow.record("env", f"LD_PRELOAD={provider(furrow)}", loose_program(furrow), options=BARE)
    assert furrow.events(trace) == ROUND


def test_a_program_without_its_provider_needs_no_library(furrow):
    assert furrow.run(loose_program(furrow), env={"LD_LIBRARY_PATH": ""}).stderr == ""


def one_event(furrow, fields, *flags, before="", after="", compiler="gcc"):
    """Builds a program that fires one:event with 1 and then 2 as `number`."""
    header, source = furrow.folder / "one.h", furrow.folder / "one.c"
    header.write_text(
        f"""
        #define TRACEPOINT_INCLUDE "{header}"
        #include <lttng/tracepoint.h>
        TRACEPOINT_EVENT(one, event, TP_ARGS(int, number), TP_FIELDS({fields}))
        #include <lttng/tracepoint-event.h>
        """
    )
    source.write_text(
        f"""
        {before}
        #define TRACEPOINT_DEFINE
        #define TRACEPOINT_CREATE_PROBES
        #include "one.h"
        {after}
        int main(void) {{ tracepoint(one, event, 1); tracepoint(one, event, 2); }}
        """
    )
    return furrow.build(source, *flags, compiler=compiler)


@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_an_unwritten_field_may_have_the_name_of_a_written_one(furrow, compiler):
    fields = """ctf_integer(int, a, number) ctf_integer_nowrite(int, a, number)
                ctf_array_text_nowrite(char, b, "xy", 2) ctf_string(b, "xy")"""
    program = one_event(furrow, fields, compiler=compiler)
    events = ['one:event: { a = 1, b = "xy" }', 'one:event: { a = 2, b = "xy" }']
    assert furrow.events(furrow.record(program, options=BARE)[0]) == events
    assert furrow.events(furrow.record(program, options=[*BARE, "--filter", "a == 2"])[0]) == events[1:]


@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_no_declaration_is_reported_as_redundant(furrow, compiler):
    furrow.build("kinds.c", "kinds_provider.c", "-Wredundant-decls", compiler=compiler)
    one_event(furrow, "ctf_integer(int, a, number)", "-Wredundant-decls", compiler=compiler)


@pytest.mark.parametrize("place", [None, "before", "after"])
def test_the_branch_hints_of_liburcu(furrow, place):
    fields = "ctf_integer(int, a, caa_likely(number)) ctf_integer(int, b, caa_unlikely(number - 1))"
    urcu = {place: "#include <urcu/compiler.h>"} if place else {}
    # Without the flag, gcc would not mind a different definition in a system header.
    program = one_event(furrow, fields, "-Wsystem-headers", **urcu)
    events = furrow.events(furrow.record(program, options=BARE)[0])
    assert events == ["one:event: { a = 1, b = 0 }", "one:event: { a = 1, b = 1 }"]


def check_messages(events):
    """What programs/messages.c records, whichever headers it was built with."""
    level = "lttng_ust_tracelog:LTTNG_UST_TRACEPOINT_LOGLEVEL_"
    assert [re.sub(r'line = \d+, file = "[^"]*messages.c", ', "", event) for event in events] == [
        'lttng_ust_tracef:event: { _msg_length = 5, msg = "1 one" }',
        level + 'INFO: { func = "main", _msg_length = 3, msg = "two" }',
        'lttng_ust_tracef:event: { _msg_length = 2, msg = "ff" }',
        level + 'ERR: { func = "both", _msg_length = 2, msg = "ff" }',
        f'lttng_ust_tracef:event: {{ _msg_length = 2000, msg = "{3:2000}" }}',
    ]


def test_messages(furrow):
    events = furrow.events(furrow.record(furrow.build("messages.c"), options=BARE)[0])
    check_messages(events)


@not_sanitized
@pytest.mark.parametrize(
    "package, target, source",
    [("LTTngUST", "LTTng::UST", "messages.c"), ("Furrow", "Furrow::furrow", "native.c")],
)
def test_cmake_finds_it(furrow, package, target, source):
    (furrow.folder / "CMakeLists.txt").write_text(
        f"""
        cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package({package} REQUIRED)
        add_executable(program {REPOSITORY}/tests/system/programs/{source})
        target_link_libraries(program {target})"""
    )
    furrow.run("cmake", "-G", "Ninja", "-B", "build")
    furrow.run("cmake", "--build", "build")
    assert furrow.events(furrow.record("build/program")[0])


@not_sanitized
def test_the_library_needs_libc_alone(furrow):
    listing = furrow.run("readelf", "--dynamic", furrow.prefix / "lib/libfurrow.so").stdout
    assert {name for name in re.findall(r"NEEDED.*\[(.*)\]", listing) if "ld-linux" not in name} == {
        "libc.so.6"
    }


def test_blobs_and_the_tracker_of_descriptors(furrow):
    trace, _ = furrow.record(furrow.build("later.c"), options=["--no-context"])
    assert furrow.events(trace)[0].startswith(
        "later:blobs: { fixed = [ [0] = 0x0, [1] = 0xFE ], _a_length = 1, a = [ [0] = 0x0 ], _b_length = 0")
