"""What the memory report makes of processes that end, of filters, and of memory from beside the heap."""

import ctypes.util

import pytest

from harness import not_sanitized
from scripted_traces import by_name, report

pytestmark = not_sanitized
MEGABYTE = 1 << 20


def lives(furrow, *flags):
    return furrow.build("lives.c", "-O0", *flags, package=None)


def plug_in(furrow):
    return furrow.build("deep_library.c", "-shared", "-fPIC", "-finstrument-functions", package=None)


def memory_of(furrow, *command, options=(), **run_options):
    return report(furrow, "memory", furrow.record(*command, options=["--memory", *options], **run_options)[0])


def leaks(memory):
    return {leak["bytes"] for leak in memory["leaks"] if 7000 < leak["bytes"] < 80000}


@pytest.mark.parametrize("ending", ["", "_exit", "die", "exec-untraced", "exec"])
def test_a_process_that_has_ended_leaves_the_peak_and_keeps_its_leaks(furrow, ending):
    memory = memory_of(
        furrow, "sh", "-c", f'for n in 1 2 3 4; do "$0" hold {ending}; done; true', lives(furrow)
    )
    runs = 8 if ending == "exec" else 4
    assert 10e6 <= memory["peak_bytes"] < 11e6 and runs * 10e6 <= memory["live_bytes"] < runs * 10e6 + 1e6
    assert memory["leaks"][0]["bytes"] == runs * 10e6 and memory["peak_holders"][0]["blocks"] == 1
    assert sum(process["bytes_at_peak"] for process in memory["processes"]) == memory["peak_bytes"]
    assert not any("still running" in warning for warning in memory["warnings"])


def test_an_exec_that_fails_ends_nothing(furrow):
    memory = memory_of(furrow, lives(furrow), "hold", "fail-exec", "child")
    assert memory["peak_bytes"] == 20e6 and len(memory["processes"]) == 2


def test_a_trace_without_ends_says_so(furrow):
    memory = memory_of(furrow, lives(furrow), "child", "child", options=["-x", "furrow_process:*"])
    assert memory["peak_bytes"] == 20e6 and "still running" in memory["warnings"][0]


@pytest.mark.parametrize("condition", ["size > 1000", "size > 1000 && $ctx.vtid != 0"])
def test_a_filter_invents_no_leak(furrow, condition):
    memory = memory_of(furrow, lives(furrow), "resize", options=["--filter", condition])
    assert (memory["allocations"], memory["live_bytes"]) == (202, 7001)


def test_nor_does_that_of_a_session(furrow):
    with furrow.session(("enable-event", "lttng_ust_libc:*", "--filter", "size > 1000")) as trace:
        furrow.run(lives(furrow), "resize", env={"LD_PRELOAD": "liblttng-ust-libc-wrapper.so"})
        furrow("disable-event", "lttng_ust_libc:*")
        furrow.run(lives(furrow), "resize", env={"LD_PRELOAD": "liblttng-ust-libc-wrapper.so"})
    assert sum("lttng_ust_libc:free" in event for event in furrow.events(trace)) == 200
    assert report(furrow, "memory", trace)["live_bytes"] == 7001


def test_mappings_and_resident_memory_stand_beside_the_heap(furrow):
    trace, _ = furrow.record(lives(furrow), "bypass", options=["--memory"])
    memory = report(furrow, "memory", trace)
    assert memory["peak_bytes"] == 0 and memory["mapped_peak_bytes"] == (16 + 64 + 2) * MEGABYTE
    assert 48 * MEGABYTE <= memory["resident_peak_bytes"] < 54 * MEGABYTE
    mappers = [(group["bytes"] // MEGABYTE, group["stack"][0]["function"]) for group in memory["mappers"]]
    assert mappers == [(64, "bypass"), (32, "map"), (16, "map"), (2, "bypass")]
    text = furrow("report", "memory", trace).stdout
    assert "82 MiB" in text and "Resident" in text and "lives.c" in text


@pytest.mark.parametrize("first", ["hold", "name"])
def test_a_peak_of_resident_memory_between_two_samples_is_not_missed(furrow, first):
    memory = memory_of(furrow, lives(furrow), first, "spike")
    assert (
        195 * MEGABYTE <= memory["resident_peak_bytes"] < 210 * MEGABYTE and memory["resident_peak_is_exact"]
    )


def test_sampling_takes_no_descriptor_from_under_another_thread(furrow):
    furrow.record(
        lives(furrow), "descriptors", options=["--memory", "--flight-recorder", "--buffer-size=64K"]
    )


def test_a_daemon_goes_on_with_its_parents_blocks(furrow):
    memory = memory_of(furrow, lives(furrow), "daemonize")
    assert (memory["peak_bytes"], memory["live_bytes"]) == (20e6, 0)


def test_the_tracers_buffers_and_the_allocators_pages_are_not_mappings(furrow):
    assert memory_of(furrow, lives(furrow), "hold", "name")["mappers"] == []


@pytest.mark.skipif(not ctypes.util.find_library("jemalloc"), reason="needs libjemalloc2")
def test_jemallocs_own_calls_are_seen_even_under_a_shell(furrow):
    program = lives(furrow, "-Wl,--no-as-needed", "-l:libjemalloc.so.2")
    memory = memory_of(furrow, "sh", "-c", f"{program} own-calls")
    assert leaks(memory) - {72704} == {7003} and memory["mappers"] == []


def test_a_program_that_tests_for_those_calls_finds_only_the_real_ones(furrow):
    assert memory_of(furrow, lives(furrow), "own-calls", "hold")["allocations"] == 1
    memory = memory_of(furrow, lives(furrow, "-Wl,--no-as-needed", plug_in(furrow)), "own-calls")
    assert (memory["allocations"], memory["frees"]) == (1, 1)


def test_a_plug_in_that_binds_to_libc_first_is_seen_by_all_helpers(furrow):
    options = ["--memory", "--locks", "--functions"]
    trace, _ = furrow.record(lives(furrow), "deep", plug_in(furrow), options=options)
    assert leaks(report(furrow, "memory", trace)) == {7007}
    assert by_name(report(furrow, "locks", trace)["locks"])["deep_lock"]["acquisitions"] == 1
    assert by_name(report(furrow, "functions", trace)["functions"])["work"]["calls"] == 1
