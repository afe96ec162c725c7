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


def test_messages(furrow):
    events = furrow.events(furrow.record(furrow.build("messages.c"), options=BARE)[0])
    level = "lttng_ust_tracelog:LTTNG_UST_TRACEPOINT_LOGLEVEL_"
    assert [re.sub(r'line = \d+, file = "[^"]*messages.c", ', "", event) for event in events] == [
        'lttng_ust_tracef:event: { _msg_length = 5, msg = "1 one" }',
        level + 'INFO: { func = "main", _msg_length = 3, msg = "two" }',
        'lttng_ust_tracef:event: { _msg_length = 2, msg = "ff" }',
        level + 'ERR: { func = "both", _msg_length = 2, msg = "ff" }',
        f'lttng_ust_tracef:event: {{ _msg_length = 2000, msg = "{3:2000}" }}',
    ]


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
