import pytest

from harness import PROGRAMS, not_sanitized

BARE = ["--no-context"]
COMMON = [
    "n:empty: { }",
    "n:integers: { tiny = -8, small = 65535, least = -9223372036854775808, most = 18446744073709551615, "
    "flag = 1, shade = 1 }",
    "n:reals: { single = 0.5, real = -2.25 }",
    'n:texts: { text = "caf\u00e9", missing = "(null)", buffer = "short", literal = "a, b" }',
    "n:named: { address = 0x1000, order_id = 7, bits = 5, sum = 2, price = 1999 }",
    "n:once: { first = 1, second = 0 }",
    "n:two: { left = 1, right = 2 }",
    "n:warning: { left = 3 }",
    "n:depth: { value = 65536 }",
    "n:many: { " + ", ".join(f"f{number} = {number}" for number in range(32)) + " }",
    "n:scope_begin: { depth = 1 }",
    "n:scope_begin: { depth = 0 }",
    "n:scope_end: { }",
    "n:scope_end: { }",
]


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-std=c11 -Wpedantic -Wshadow"),
        ("gcc", "-O0"),
        ("gcc", "-O3 -flto -Wl,--gc-sections"),
        ("clang", "-std=c11 -Wpedantic"),
        ("clang", "-O0"),
        ("g++", "-std=c++17 -Wpedantic -Wshadow"),
        ("g++", "-std=c++20 -O0"),
        ("clang++", "-Wno-deprecated -std=c++17 -Wpedantic"),
    ],
)
def test_types_are_deduced_alike_everywhere(furrow, compiler, flags):
    program = furrow.build("native.c", *flags.split(), compiler=compiler, package="furrow")
    trace, result = furrow.record(program, options=BARE)
    assert furrow.events(trace) == COMMON
    assert result.stdout == "1 1\n"


def test_x86_dialects(furrow):
    if "avx2" not in open("/proc/cpuinfo").read():
        pytest.skip("needs an x86-64 with AVX2")
    for flag in ("-masm=intel", "-mavx2"):
        trace, _ = furrow.record(furrow.build("native.c", flag, package="furrow"), options=BARE)
        assert furrow.events(trace) == COMMON


def test_a_disabled_event_evaluates_nothing(furrow):
    program = furrow.build("native.c", package="furrow")
    assert furrow.run(program).stdout == "1 0\n"
    trace, result = furrow.record(program, options=[*BARE, "--loglevel=WARNING"])
    assert (furrow.events(trace), result.stdout) == (["n:warning: { left = 3 }"], "1 0\n")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx_types(furrow, compiler):
    program = furrow.build("native_types.cpp", "-std=c++17", compiler=compiler, package="furrow")
    assert furrow.events(furrow.record(program, options=BARE)[0]) == [
        "x:constructed: { }",
        'x:texts: { text = "owned", part = "wne", temporary = "owned!", cut = "a" }',
        "x:ranges: { _numbers_length = 2, numbers = [ [0] = 1, [1] = -2 ], _pair_length = 2, "
        "pair = [ [0] = 0.5, [1] = 1.5 ], _none_length = 0, none = [ ] }",
        'x:own: { label = { text = "here", at = { x = 1, y = 2.5 }, colour = ( "green" : container = 5 ) }, '
        'peer = "a host of a long name, number 9", shared = 4, numbers_size = 2 }',
        "x:generic: { number = 1 }",
        "x:generic: { number = 0.5 }",
        'x:lambda: { text = "owned" }',
        "x:failing_begin: { }",
        "x:failing_end: { }",
        "x:caught: { }",
        "x:destroyed: { }",
    ]


@not_sanitized
@pytest.mark.parametrize("source", ["native.c", "native_types.cpp"])
def test_disabling_needs_no_library(furrow, source):
    program = furrow.build(source, "-DFURROW_DISABLE", f"-I{furrow.prefix}/include", package=None)
    assert "furrow_" not in furrow.run("nm", program).stdout


@pytest.mark.parametrize(
    "compiler, language", [("gcc", "c"), ("clang", "c"), ("g++", "c++"), ("clang++", "c++")]
)
@pytest.mark.parametrize(
    "fields, complaint",
    [("odd", "cannot record"), (", ".join(["0"] * 33), "at most 32")],
    ids=["type", "count"],
)
def test_a_mistake_gives_one_short_error(furrow, compiler, language, fields, complaint):
    source = f"""#include <furrow/trace.h>
        struct odd {{ int a; }} odd;
        void f(void) {{ FURROW_EVENT("a:b", {fields}); }}"""
    errors = furrow.run(
        compiler,
        "-fsyntax-only",
        "-x",
        language,
        "-std=c++17" if "+" in language else "-std=c11",
        "-",
        input=source,
        status=1,
    ).stderr
    found = [line for line in errors.splitlines() if "error:" in line]
    assert len(found) == 1 and complaint in found[0]


def durations(furrow, trace):
    lines = [line for line in furrow.events(trace) if line.startswith("t:request_end")]
    return [int(line.split("duration_ns = ")[1].rstrip(" }")) for line in lines]


@pytest.mark.parametrize("compiler, standard",
                         [("gcc", "c11"), ("clang", "c11"), ("g++", "c++17"), ("clang++", "c++17")])
def test_a_timed_scope_ends_with_its_duration(furrow, compiler, standard):
    flags = [f"-std={standard}", "-Wpedantic", "-Wshadow", "-Wno-deprecated"]
    program = furrow.build("timed.c", *flags, compiler=compiler, package="furrow")
    trace, _ = furrow.record(program, options=["--no-context", "-e", "t:request_*"])
    assert furrow.events(trace)[::2] == [f"t:request_begin: {{ id = {number} }}" for number in range(3)]
    first, second, slow = durations(furrow, trace)
    assert first > 0 and second > 0 and 30_000_000 <= slow < 100_000_000_000
    filtered, _ = furrow.record(program, options=["--no-context", "--filter", "duration_ns >= 30000000"])
    assert min(durations(furrow, filtered)) >= 30_000_000


def test_a_scope_that_began_unwatched_has_no_duration(furrow):
    waiting = furrow.spawn(furrow.build("timed.c", package="furrow"), "wait")
    waiting.stdout.readline()
    with furrow.session(("enable-event", "t:*")) as trace:
        waiting.communicate("\n")
    assert [duration > 0 for duration in durations(furrow, trace)] == [False, True, True]
    assert furrow.run(furrow.build("timed.c", "-DFURROW_DISABLE")).stdout == ""


STRICT = "-Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wcast-qual".split()
STRICT_CXX = [*STRICT, "-std=c++17", "-Wold-style-cast", "-Wzero-as-null-pointer-constant"]


@pytest.mark.parametrize("compiler", ["gcc", "clang", "g++", "clang++"])
def test_a_field_has_the_name_that_the_source_spells(furrow, compiler):
    is_cxx = compiler.endswith("++")
    source = furrow.folder / ("spelt.cpp" if is_cxx else "spelt.c")
    # C11 takes a separator of digits for a quote, even in lines that it skips.
    source.write_text((PROGRAMS / "spelt.cpp").read_text().replace("1'000", "1'000" if is_cxx else ""))
    flags = STRICT_CXX if is_cxx else [*STRICT, "-std=c11"]
    furrow.build(source, *flags, "-DFURROW_DISABLE", compiler=compiler, package="furrow")
    program = furrow.build(source, *flags, compiler=compiler, package="furrow")
    events = furrow.events(furrow.record(program, options=["--no-context", "-x", "*_end"])[0])
    assert events[:4] == [
        r'spelt:a,b: { errno = 7, LIMIT = 4096, st_mtime = 3, comma = ",\")", code = 5 }',
        "spelt:named: { first = 1, second = 2 }",
        "spelt:outer_begin: { errno = 7 }",
        "spelt:inner_begin: { LIMIT = 4096 }",
    ]
    assert events[4:] == is_cxx * [
        "spelt:structure: { point = { x = 1, y = 2 }, big = 1000, LIMIT = 4096 }",
        "spelt:times: { waited = -5000000, real = 1.5e+09, thirds = 666666666, when = 7000000000, "
        f"longest = {2**63 - 1} }}",
    ]
