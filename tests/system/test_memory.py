"""`furrow record --memory`: the allocator's calls, and their stacks."""

import re

import pytest

from harness import ONE_CPU, not_sanitized

pytestmark = not_sanitized

PRELOAD = {"LD_PRELOAD": "liblttng-ust-libc-wrapper.so.1"}
OURS = ["--memory", "--no-context", "--filter", "size >= 7000 && size < 9000"]
EVENTS = ("enable-event", "lttng_ust_libc:*,lttng_ust_statedump:*")
SMALL_CHANNEL = ("enable-channel", "channel0", "--subbuf-size=16k", "--num-subbuf=4")


def allocating(furrow):
    return furrow.build("allocating.cpp", "-std=c++20", "-fomit-frame-pointer", package=None)


def calls(furrow, trace):
    """The allocator's events without their addresses."""
    events = [event.removeprefix("lttng_ust_libc:") for event in furrow.events(trace) if "_libc:" in event]
    return [re.sub(r", stack_id.*| }$|(?<=ptr = )0x[1-9A-F]\w+", "", event) for event in events]


def stacks(furrow, trace, program):
    """For each allocation, its size and the program's functions on its stack, from nothing but the trace."""
    lines = furrow.lines(trace)
    place = next(re.search(r"baddr = (\w+), memsz = (\d+)", line) for line in lines if f'"{program}"' in line)
    base, size = int(place[1], 16), int(place[2])
    known, found = {}, []
    for line in lines:
        if not (
            match := re.search(r"\bsize = (\d+).*stack_id = (\w+), _stack_length = \d+, stack = (.*)", line)
        ):
            continue
        addresses = [int(word, 16) - base - 1 for word in re.findall(r"0x\w+", match[3])]
        if addresses:
            own = [hex(address) for address in addresses if 0 <= address < size]
            named = furrow.run("addr2line", "-f", "-e", program, *own, "0").stdout.splitlines()
            known[match[2]] = named[:-2:2]
        found.append((int(match[1]), known[match[2]]))
    return found


@pytest.mark.parametrize("allocator", ["", "libjemalloc.so.2"])
def test_each_function_of_the_family(furrow, allocator):
    trace, result = furrow.record(
        allocating(furrow),
        "family",
        "new",
        options=["--memory", "--no-context"],
        env={"LD_PRELOAD": allocator},
    )
    found = calls(furrow, trace)
    first = found.index("malloc: { size = 7001, ptr = ")
    assert found[first:][:15] == [
        "malloc: { size = 7001, ptr = ",
        "realloc: { in_ptr = , size = 7002, ptr = ",
        "realloc: { in_ptr = , size = 7004, ptr = ",
        f"realloc: {{ in_ptr = , size = {2**64 - 1}, ptr = 0x0",
        "free: { ptr = ",
        "calloc: { nmemb = 3, size = 2335, ptr = ",
        "memalign: { alignment = 32, size = 7006, ptr = ",
        "memalign: { alignment = 64, size = 7040, ptr = ",
        "memalign: { alignment = 4096, size = 7008, ptr = ",
        "posix_memalign: { out_ptr = , alignment = 128, size = 7009, result = 0",
        "posix_memalign: { out_ptr = 0x0, alignment = 3, size = 7010, result = 22",
        "malloc: { size = 7011, ptr = ",
        "free: { ptr = ",
        f"memalign: {{ alignment = 256, size = {7012 if allocator else 7168}, ptr = ",
        "free: { ptr = ",
    ]
    assert found.count("malloc: { size = 7013, ptr = ") == 1 and "warning" not in result.stderr


def test_an_allocator_whose_operators_are_not_seen_is_reported(furrow):
    preload = "LD_PRELOAD=liblttng-ust-libc-wrapper.so.1 libjemalloc.so.2"
    _, result = furrow.record("env", preload, allocating(furrow))
    assert "with new are not recorded" in result.stderr


def test_nothing_of_the_tracers_own_is_recorded(furrow):
    idle = furrow.build("opener.c", package=None)
    with furrow.session(("enable-event", "-a")) as trace:
        preload = "liblttng-ust-dl.so liblttng-ust-libc-wrapper.so liblttng-ust-pthread-wrapper.so"
        furrow.run(idle, env={"LD_PRELOAD": preload})
    assert furrow.events(trace) == []
    found = calls(
        furrow, furrow.record(allocating(furrow), "pvalloc", options=["--memory", "--no-context"])[0]
    )
    assert found == [
        "malloc: { size = 16, ptr = ",
        "memalign: { alignment = 4096, size = 4096, ptr = ",
        "free: { ptr = ",
    ]


def test_nor_is_the_freeing_of_it(furrow):
    trace, _ = furrow.record("true", options=["--memory"])
    assert [line for line in furrow.lines(trace) if "lttng_ust_libc:" in line] == []


def test_the_program_keeps_its_descriptors_and_its_unwinder(furrow):
    _, result = furrow.record(allocating(furrow), "odd", "surroundings", options=["--memory"])
    assert result.stdout == "3 libc.so.6\n"


def test_stacks_without_frame_pointers(furrow):
    program = allocating(furrow)
    found = dict(stacks(furrow, furrow.record(program, "odd", options=OURS)[0], program))
    start = ["odd_frames", "main", "_start"]
    assert found[7100] == ["inner", "outer", *start]
    assert found[7101] == ["inner", "outer", "realigned", *start]
    assert found[7102] == ["inner", "outer", "large", *start]
    assert found[7103] == ["inner", "outer", "handler", "interrupted", *start]
    assert found[7104] == ["inner", "outer"] + 126 * ["recursive"]
    assert found[7105][:3] == ["inner", "outer", "coroutine"]
    for size, name in [(7106, "lying"), (7107, "bare")]:
        assert size not in found or found[size][:3] == ["inner", "outer", name]


@pytest.mark.parametrize("depth, wanted", [("0", 0), ("2", 2), ("many", 7)])
def test_the_depth_can_be_chosen(furrow, depth, wanted):
    trace, result = furrow.record(allocating(furrow), "odd", options=OURS, env={"FURROW_STACK_DEPTH": depth})
    assert f"_stack_length = {wanted}," in furrow.events(trace)[0]
    assert ("FURROW_STACK_DEPTH is ignored" in result.stderr) == (depth == "many")


def test_a_stack_is_written_once_in_each_file(furrow):
    trace, _ = furrow.record(allocating(furrow), "churn", options=[*OURS, "-x", "*:free"])
    events = furrow.events(trace)
    assert len(events) == 20000
    assert 1 <= sum("_stack_length = 0" not in event for event in events) <= len(list(trace.rglob("*.idx")))


def assert_churn_resolves(furrow, trace, program):
    found = stacks(furrow, trace, program)
    assert {tuple(names) for size, names in found if size == 7200} == {
        ("inner", "outer", "churn", "main", "_start")
    }
    assert not any("statedump:start" in line for line in furrow.lines(trace))


def test_a_flight_recorder_still_resolves_its_stacks(furrow):
    program = allocating(furrow)
    trace = furrow.fresh("trace")
    options = ["--memory", "--flight-recorder", "--buffer-size=64K", "-o", trace]
    furrow.run(*ONE_CPU, furrow.command, "record", *options, program, "churn")
    assert_churn_resolves(furrow, trace, program)


def test_so_does_a_snapshot_of_limited_size(furrow):
    program = allocating(furrow)
    with furrow.session(SMALL_CHANNEL, EVENTS, create=["--snapshot"]) as trace:
        furrow.run(*ONE_CPU, "env", "LD_PRELOAD=" + PRELOAD["LD_PRELOAD"], program, "churn")
        furrow("snapshot", "record", "--max-size=48k")
    assert_churn_resolves(furrow, trace, program)
    assert sum(path.stat().st_size for path in trace.rglob("*") if path.is_file()) <= 48 << 10


def test_so_does_each_chunk(furrow):
    program = allocating(furrow)
    with furrow.session(EVENTS) as trace:
        ended = furrow.build("opener.c", package=None)
        furrow.run(ended, env=PRELOAD)
        child = furrow.spawn(program, "churn", "wait", "churn", env=PRELOAD)
        child.stdout.readline()
        furrow("rotate")
        child.communicate("\n")
    _, second = sorted((trace / "archives").iterdir(), key=lambda path: path.name[-1])
    assert_churn_resolves(furrow, second, program)
    assert not any(str(ended) in line for line in furrow.lines(second))
    assert sum("size = 7200" in line for line in furrow.lines(trace)) == 40000


def test_so_does_each_file_of_a_limited_stream(furrow):
    program = allocating(furrow)
    limited = (
        "enable-channel",
        "channel0",
        "--subbuf-size=64k",
        "--blocking-timeout=inf",
        "-C",
        "64k",
        "-W",
        "2",
    )
    with furrow.session(limited, EVENTS) as trace:
        furrow.run(program, "churn", env=PRELOAD)
    first = next(event for event in furrow.events(trace) if "size = 7200" in event)
    assert "_stack_length = 7," in first


def test_forks_among_threads(furrow):
    program = allocating(furrow)
    trace, _ = furrow.record(program, "fork", options=OURS)
    assert [names[:2] for size, names in stacks(furrow, trace, program) if size == 7300] == 20 * [
        ["inner", "outer"]
    ]


def test_a_library_in_the_place_of_another(furrow):
    host = furrow.build("opener.c", package=None)
    steps = []
    for size in (7400, 7900):
        library = furrow.build("opener.c", f"-DLIBRARY={size}", "-shared", "-fPIC", package=None)
        steps += [f"open={library}", "call", "close"]
    found = dict(stacks(furrow, furrow.record(host, *steps, options=OURS)[0], host))
    assert found[7400] == found[7900] == ["main", "_start"]


def test_the_constructors_of_the_programs_libraries(furrow):
    library = furrow.build("opener.c", "-DLIBRARY=1", "-shared", "-fPIC", package=None)
    host = furrow.build("opener.c", "-Wl,--no-as-needed", library, package=None)
    assert calls(furrow, furrow.record(host, options=OURS)[0]) == ["malloc: { size = 8000, ptr = "]
