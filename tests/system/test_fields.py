"""What the macros record of fields that share memory, and what they refuse to compile."""

import json
import re
import string

import pytest

from harness import SANITIZERS, Furrow

COMPILERS = [
    "gcc -O2 -std=c11 -Wpedantic -Wvla",
    "gcc -O0",
    "clang -O2",
    "g++ -xc++ -std=c++17",
    "g++ -xc++ -O0",
    "clang++ -xc++ -std=c++17",
]


def fields_of(furrow, trace):
    events = map(json.loads, furrow("view", "--format=jsonl", trace).stdout.splitlines())
    return {event["name"]: event["fields"] for event in events}


@pytest.mark.parametrize("command", COMPILERS)
def test_each_field_is_as_it_was_when_it_was_evaluated(furrow, command):
    compiler, *flags = command.split()
    program = furrow.build(*flags, "shared_buffers.c", compiler=compiler, name="program")
    for size in 3, 700, 150_000:
        for options in [], ["--filter", 'first == "a*" && third == "c*"']:
            trace, result = furrow.record(program, size, options=["-e", "reuse:*", *options])
            found = fields_of(furrow, trace)
            texts = {"first": "a" * size, "second": "b" * size, "third": "c" * size}
            assert found["reuse:native"] == texts
            assert found["reuse:lttng"].items() >= (texts | {"ones": [1, 1], "twos": [2, 2]}).items()
            assert result.stdout == "6\n"
    assert fields_of(furrow, furrow.record(program, options=["-e", "other:*"])[0]) == {
        "other:converted": {"plain": "pp", "left": "ll", "right": "rr"},
        "other:changed": {"before": "private", "after": "new"},
        "other:arrays": {"tag": "WAVE", "fixed": "ok", "rest": "new", "unsized": "whole"},
    }


@pytest.mark.parametrize("command", [command for command in COMPILERS if "++" in command])
def test_cxx_objects_are_as_they_were_when_they_were_evaluated(furrow, command):
    compiler, *flags = command.split()
    program = furrow.build(*flags, "changing_objects.cpp", compiler=compiler, name="program")
    assert fields_of(furrow, furrow.record(program, options=["-e", "change:*"])[0]) == {
        "change:atomic": {"before": 1, "after": 2},
        "change:structure": {"first": {"x": 1, "name": "n1"}, "second": {"x": 2, "name": "n2"}},
        "change:converted": {"first": "n1", "second": "n2"},
    }


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_tracepoint_leaves_a_function_open_to_asynchronous_cancellation(furrow, level):
    source = 'int g(); void f(const char* a, int b) { FURROW_EVENT("p:e", (first, g()), a, b); }'
    code = furrow.run(
        "g++", level, "-S", "-o-", "-xc++", "-include", "furrow/trace.h", "-", input=source
    ).stdout
    assert ".cfi_lsda" not in code.split("\n_Z1fPKci:")[1].split(".cfi_endproc")[0]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_fields_without_side_effects_are_not_copied(furrow, compiler):
    source = 'void f(const char* a, const char** b, int c) { FURROW_EVENT("p:e", a, (b, b[c]), (c, c * 2)); }'
    code = furrow.run(
        compiler, "-O2", "-S", "-o-", "-xc", "-include", "furrow/trace.h", "-", input=source
    ).stdout
    assert "furrow_write" in code and "furrow_copy_elements" not in code


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("macro", ["FURROW_SCOPE", "FURROW_TIMED_SCOPE"])
def test_a_jump_past_a_scope_does_not_compile(furrow, compiler, macro):
    def compile_body(body, status):
        source = f"void f(int n) {{ {body} }}".replace("SCOPE", f'{macro}("p:s", n)')
        flags = ["-Wall", "-Wextra", "-Wvla", "-Werror", "-include", "furrow/trace.h"]
        return furrow.run(compiler, "-fsyntax-only", *flags, "-xc", "-", input=source, status=status).stderr

    assert "jump" in compile_body("if (n) goto done; SCOPE; done:;", 1)
    assert "jump" in compile_body("switch (n) { case 0:; SCOPE; break; case 1:; }", 1)
    compile_body("SCOPE; SCOPE; if (n) goto done; done:;", 0)
    compile_body("if (n) goto done; { SCOPE; } done: switch (n) { case 0: { SCOPE; break; } case 1:; }", 0)


@pytest.mark.parametrize("way", ["plain", "filtered", "valgrind", "unmodified", "unmodified valgrind"])
def test_strings_of_every_length_are_read_within_their_memory(furrow, way):
    if way not in ("plain", "filtered") and SANITIZERS:
        pytest.skip("does not work with a sanitized build")
    stock = ["-llttng-ust", "-ldl"] if "unmodified" in way else []
    driver = Furrow(furrow.prefix, furrow.folder, furrow.program_cache)
    driver.env = furrow.plain_env if stock else furrow.env
    program = driver.build("strings.c", *stock, package=None if stock else "lttng-ust")
    wrapper = ["valgrind", "-q", "--error-exitcode=1", "--partial-loads-ok=no"] if "valgrind" in way else []
    rule = ['--filter=text == "abcdefghij*" || number < 10'] if way == "filtered" else []
    trace, _ = furrow.record(*wrapper, program, options=["-e", "load:*", *rule])
    letters = string.ascii_lowercase * 24
    found = re.findall(r'text = "(.*)"', "\n".join(furrow.lines(trace)))
    assert found == [letters[:length] for length in range(601) for _ in range(3)]
