"""`furrow record --sample-memory`, and the count of temporary allocations that it cannot give."""

import math
import re
import statistics

import pytest

from harness import not_sanitized
from scripted_traces import Script, pick, report
from symbolized import record_memory

pytestmark = not_sanitized

# The allocations of each function of mixed_sizes.c, and their bytes.
TRUTH = {
    "tiny": (400_000, 3_200_000),
    "zeroed": (20_000, 20_000_000),
    "grown": (60_000, 70_000_000),
    "aligned": (20_000, 81_920_000),
    "large": (200, 20_000_000),
    "keep": (20_000, 6_000_000),
}


def mixed_sizes(furrow):
    return furrow.build("mixed_sizes.c", "-fno-optimize-sibling-calls", package=None)


def sample(furrow, size, seed=1, options=(), env=None):
    env = {"FURROW_MEMORY_SEED": str(seed)} | (env or {})
    return furrow.record(mixed_sizes(furrow), options=[f"--sample-memory={size}", *options], env=env)[0]


def sums(memory):
    found = {}
    for site in memory["sites"]:
        count, size = found.get(site["function"], (0, 0))
        found[site["function"]] = (count + site["allocations"], size + site["bytes"])
    return found


def test_the_estimates_are_unbiased(furrow):
    interval, runs = 65536, 30
    reports = [report(furrow, "memory", sample(furrow, interval, seed)) for seed in range(1, runs + 1)]
    for function, truth in TRUTH.items():
        # Four standard errors of the mean of all runs.
        tolerance = 4 * math.sqrt(interval / truth[1] / runs)
        for index in (0, 1):
            mean = statistics.mean(sums(memory)[function][index] for memory in reports)
            assert (function, mean) == (function, pytest.approx(truth[index], rel=tolerance))
    live = [memory["live_bytes"] for memory in reports]
    assert statistics.mean(live) == pytest.approx(6_000_000, rel=4 * math.sqrt(interval / 6e6 / runs))
    assert len(set(live)) > runs / 3


def test_a_seed_repeats_the_sample(furrow):
    first, second = (sums(report(furrow, "memory", sample(furrow, "64K", 7))) for _ in range(2))
    assert first == second


@pytest.mark.parametrize("env", [{}, {"LD_PRELOAD": "libjemalloc.so.2"}])
def test_each_sampled_block_that_is_freed_has_its_free(furrow, env):
    memory = report(furrow, "memory", sample(furrow, 100, env=env))
    leaks = [leak for leak in memory["leaks"] if not leak["kept_by_runtime"]]
    assert {leak["stack"][0]["function"] for leak in leaks} == {"keep"}
    assert pick(memory, "unknown_frees", "missed_frees") == (0, 0)
    assert sums(memory)["large"] == TRUTH["large"]


def test_reports_say_that_figures_are_estimates(furrow):
    trace = sample(furrow, "512K")
    memory = report(furrow, "memory", trace)
    assert memory["event_count"] < 2000
    assert pick(memory, "sampling_interval", "temporary_allocations") == (524288, None)
    assert "estimates" in memory["warnings"][0] and "sampled" in memory["unchecked_because"][0]["reason"]
    assert "estimated from samples" in furrow("report", trace).stdout
    total = furrow("query", "--format=csv", "SELECT sum(blocks), sum(bytes) FROM allocations", trace).stdout
    assert f"{memory['allocations']},{memory['allocated_bytes']}" in total


def test_a_report_says_when_nothing_was_picked(furrow):
    trace, _ = furrow.record("true", options=["--sample-memory=1G"])
    assert "none was picked" in report(furrow, "memory", trace)["warnings"][0]


def test_a_filter_applies_to_samples(furrow):
    trace = sample(furrow, "4K", options=["--filter", "size == 300"])
    assert list(sums(report(furrow, "memory", trace))) == ["keep"]


def test_diff_takes_the_scatter_of_samples_for_noise(furrow):
    traces = [sample(furrow, "64K", seed) for seed in (1, 2)]
    assert "tiny" not in furrow("diff", *traces).stdout


@pytest.mark.parametrize("size", ["0", "2G", "often"])
def test_a_bad_size_is_refused(furrow, size):
    assert "--sample-memory" in furrow("record", f"--sample-memory={size}", "true", status=2).stderr


def test_a_block_is_temporary_if_its_free_comes_next(furrow):
    memory = report(furrow, "memory", record_memory(furrow, mixed_sizes(furrow)))
    assert sums(memory) == TRUTH
    temporary = {site["function"] for site in memory["sites"] if site["temporary_allocations"] > 0}
    assert temporary == TRUTH.keys() - {"keep"} and memory["temporary_allocations"] == 500_200


def test_only_a_threads_own_calls_come_between(furrow):
    script = Script()
    script.malloc(1, 16, 1)
    script.malloc(2, 32, 2, vtid=11)
    script.free(3, 0)
    script.free(4, 16)
    script.malloc(5, 48, 3)
    script.free(6, 32)
    script.free(7, 48)
    assert report(furrow, "memory", script)["temporary_allocations"] == 1


def test_sampling_can_be_turned_off_again(furrow):
    code = """if True:
        import ctypes
        program = ctypes.CDLL(None)
        program.malloc.restype = ctypes.c_void_p
        program.malloc(7001)
        program.furrow_memory_set_sampling(ctypes.c_uint64(0))
        program.free(ctypes.c_void_p(program.malloc(7002)))"""
    command = ("/usr/bin/python3", "-c", code)
    trace, _ = furrow.record(*command, options=["--sample-memory=1G"], env={"FURROW_MEMORY_SEED": "1"})
    events = "\n".join(furrow.events(trace))
    pointer = re.search(r"malloc: .*size = 7002, ptr = (\w+)", events)[1]
    assert "size = 7001" not in events and re.search(f"free: .*ptr = {pointer}", events)


def test_sampling_rewrites_no_code_under_an_unknown_filter(furrow):
    launcher = furrow.build("without_writable_code.c", package=None)
    trace, _ = furrow.record(launcher, mixed_sizes(furrow), options=["--sample-memory=100"])
    assert sums(report(furrow, "memory", trace))["large"] == TRUTH["large"]
