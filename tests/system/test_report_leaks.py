"""Which blocks `furrow report memory` calls leaks, and whom it blames for them."""

import re

import pytest

from harness import not_sanitized
from scripted_traces import pick, report
from symbolized import build_rust, marks_of, own_leaks, record_memory

pytestmark = not_sanitized


def record_scene(furrow, scene):
    return record_memory(furrow, furrow.build("blamed.c", "-O0", package=None), scene)


@pytest.mark.parametrize("flags", [[], ["-static-libstdc++"], ["-static-libstdc++", "-no-pie", "-flto"]])
def test_what_the_cxx_library_keeps_is_no_leak(furrow, flags):
    program = furrow.build("tidy.cpp", *flags, package=None)
    assert not own_leaks(furrow, record_memory(furrow, program))


def test_the_emergency_pool_of_a_stripped_program_is_no_leak(furrow):
    program = furrow.build("tidy.cpp", "-static-libstdc++", "-s", package=None)
    for words, count in ([], 0), (["leak"], 1):
        leaks = report(furrow, "memory", record_memory(furrow, program, *words))["leaks"]
        assert [pick(leak, "bytes", "kept_by_runtime") for leak in leaks].count((72_704, False)) == count


def test_an_allocators_helpers_are_part_of_it(furrow):
    trace = record_scene(furrow, "pool")
    assert own_leaks(furrow, trace)[4321][0]["function"] == "grow"
    memory = report(furrow, "memory", trace, "--allocator=pool_get")
    assert [frame["function"] for frame in memory["leaks"][0]["library_frames"]] == [
        "grow",
        "refill",
        "pool_get",
    ]
    assert memory["leaks"][0]["stack"][0]["function"] == memory["sites"][0]["function"] == "main"
    folded = furrow("export", "--to=folded", "--weight=leaked", "-o-", "--allocator=pool_get", trace).stdout
    assert folded.endswith("main 4321\n")


def test_one_call_into_a_library_takes_one_row(furrow):
    leaks = furrow("report", "memory", record_scene(furrow, "user")).stdout.split("At the peak")[0]
    assert leaks.count("in getpwuid") == 1


def test_stacks_that_differ_out_of_sight_take_one_row(furrow):
    trace = record_scene(furrow, "deep")
    leaks, peak = furrow("report", "memory", trace).stdout.split("Busiest")[0].split("At the peak")
    assert re.search(r"400 B +4 +descend ", leaks) and "in 4 stacks" in leaks
    assert peak.count("from descend") == 1
    assert [leak["bytes"] for leak in report(furrow, "memory", trace)["leaks"]] == [100] * 4


@pytest.mark.parametrize(
    "flags", [[], ["-O"], ["-Csymbol-mangling-version=v0"], ["-Cprefer-dynamic", "-Crpath"]]
)
def test_rusts_leaks_start_at_the_programs_line(furrow, flags):
    leaks = own_leaks(furrow, record_memory(furrow, build_rust(furrow, "pantry.rs", "-g", *flags)))
    marks = marks_of("pantry.rs")
    assert sorted(stack[0]["line"] for stack in leaks.values()) == sorted(marks.values())
    assert re.fullmatch(r"<pantry::Jar<(T|u8)> as pantry::Fill>::fill", leaks[3001][0]["function"])
    assert pick(leaks[3002][0], "function", "line") == ("pantry::label", marks["3002"])
    names = [frame["function"] or "" for stack in leaks.values() for frame in stack]
    assert not [name for name in names if re.search(r"^_[RZ]|\$|::h[0-9a-f]{16}", name)]


def test_rusts_library_is_known_without_lines(furrow):
    leaks = own_leaks(furrow, record_memory(furrow, build_rust(furrow, "pantry.rs")))
    assert [leaks[size][0]["function"] for size in (3002, 3003)] == ["pantry::label", "pantry::main"]
