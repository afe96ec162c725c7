"""Each end of a scope is paired with its own begin, whatever lies between them."""

import json
import os

import pytest

from harness import not_sanitized
from scripted_traces import by_name, report

IN = ["-e", "in:*"]


def interleaved(furrow, compiler="g++"):
    return furrow.build("out_of_order.cpp", "-std=c++20", compiler=compiler, package="furrow")


def viewed(furrow, trace):
    return [json.loads(line) for line in furrow("view", "--format=jsonl", trace).stdout.splitlines()]


def true_durations(events):
    """By id. The program's `in:done` says whose end comes next."""
    begins, durations = {}, {}
    for event in events:
        if event["name"] == "in:job_begin":
            begins[event["fields"]["id"]] = event["time_ns"]
        elif event["name"] == "in:done":
            ending = event["fields"]["id"]
        elif event["name"] == "in:job_end":
            durations[ending] = event["time_ns"] - begins.pop(ending)
    assert not begins
    return durations


def reported_durations(furrow, trace, name="in:job"):
    jobs = by_name(report(furrow, "ranges", trace, "--top=all")["ranges"])[name]
    assert (jobs["unfinished"], jobs["unmatched_ends"]) == (0, 0)
    return {instance["fields"]["id"]: instance["duration_ns"] for instance in jobs["slowest"]}


@pytest.mark.parametrize("compiler, seed", [("g++", "1"), ("g++", "2"), ("clang++", "3")])
@pytest.mark.parametrize("options", [[], ["--filter", "(id & 1) == 0"], ["--no-context"]])
def test_coroutines_and_recursion_on_several_threads(furrow, compiler, seed, options):
    trace, _ = furrow.record(interleaved(furrow, compiler), "random", seed, options=IN + options)
    wanted = true_durations(viewed(furrow, trace))
    assert len(wanted) > 100 and ("--filter" not in options or all(number % 2 == 0 for number in wanted))
    if "--no-context" in options:
        # Threads cannot be told apart, but no end is left over.
        assert reported_durations(furrow, trace).keys() == wanted.keys()
    else:
        assert reported_durations(furrow, trace) == wanted


@not_sanitized
def test_fibers_whose_stacks_lie_in_the_threads_own(furrow):
    trace, _ = furrow.record(interleaved(furrow), "fibers", options=IN)
    wanted = true_durations(viewed(furrow, trace))
    assert len(wanted) == 3 and reported_durations(furrow, trace) == wanted


@not_sanitized
def test_recursion_adds_no_event(furrow):
    trace, _ = furrow.record(interleaved(furrow), "recursion", options=IN)
    assert len(furrow.lines(trace)) == 3 * 21


def test_a_scope_whose_field_throws_has_no_end(furrow):
    assert furrow.events(furrow.record(interleaved(furrow), "throw", options=IN)[0]) == []


@not_sanitized
def test_a_scope_that_longjmp_leaves_takes_no_other_ones_end(furrow):
    trace, _ = furrow.record(furrow.build("jumping.c", package="furrow"), options=IN)
    (jobs,) = report(furrow, "ranges", trace)["ranges"]
    assert jobs["unfinished"] == 1 and [each["fields"]["id"] for each in jobs["slowest"]] == [0]


def test_a_late_start_and_a_pause_make_no_false_pair(furrow):
    program = furrow.spawn(interleaved(furrow), "input")

    def steps(letters):
        print(letters, file=program.stdin, flush=True)
        assert program.stdout.readline() == "done\n"

    steps("b")
    with furrow.session(("enable-event", "in:*")) as trace:
        steps("beeb")
        furrow("stop")
        steps("eb")
        furrow("start")
        steps("ebe")
    (jobs,) = report(furrow, "ranges", trace)["ranges"]
    assert sorted(each["fields"]["id"] for each in jobs["slowest"]) == [1, 4]
    assert (jobs["unfinished"], jobs["unmatched_ends"]) == (1, 2)


def test_each_session_gets_the_ends_of_its_own_begins(furrow):
    with furrow.session(("enable-event", "in:*", "--filter", "id < 300")) as early:
        with furrow.session(("enable-event", "in:*", "--filter", "id >= 200")) as late:
            with furrow.session(("enable-event", "in:*")) as whole:
                furrow.run(interleaved(furrow), "random", "4")
    ids = set(reported_durations(furrow, whole))
    for trace, wanted in [(early, {n for n in ids if n < 300}), (late, {n for n in ids if n >= 200})]:
        durations = true_durations(viewed(furrow, trace))
        assert set(durations) == wanted and reported_durations(furrow, trace) == durations


@not_sanitized
@pytest.mark.parametrize("style", ["with furrow.scope('in:job', id=id):", "with SHARED:"])
def test_tasks_of_asyncio(furrow, style):
    script = f"""
import asyncio, furrow
SHARED = furrow.scope('in:job', id=0)
async def job(id, start, end):
    await asyncio.sleep(start)
    {style}
        await asyncio.sleep(end - start)
async def main():
    await asyncio.gather(job(1, 0, 0.25), job(2, 0.2, 0.45))
asyncio.run(main())
"""
    trace, _ = furrow.record("/usr/bin/python3", "-c", script, options=IN)
    jobs = by_name(report(furrow, "ranges", trace)["ranges"])["in:job"]
    assert jobs["count"] == 2 and jobs["min_ns"] >= 249e6


def test_no_range_spans_the_gap_between_two_triggers(furrow):
    options = ["-e", "web:*", "--buffer-size=64K", "--trigger", "web:timed_end if duration_ns > 25000000"]
    trace, _ = furrow.record(furrow.build("bursts.c", package="furrow"), options=options)
    told = [
        event["fields"]["duration_ns"] for event in viewed(furrow, trace) if event["name"] == "web:timed_end"
    ]
    ranges = by_name(report(furrow, "ranges", trace)["ranges"])
    assert ranges["web:timed"]["count"] == len(told)
    assert ranges["web:plain"]["count"] > 0.98 * len(told)
    assert sum(each["duration_ns"] >= 30e6 for each in ranges["web:timed"]["slowest"]) >= 3
    # Some 80 ms lie between two triggers.
    assert max(ranges["web:timed"]["max_ns"], ranges["web:plain"]["max_ns"]) < max(told) + 40e6


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_a_timed_end_is_not_paired_across_a_gap_on_another_cpu(furrow):
    program = furrow.build("wandering.c", package="furrow")
    options = ["-e", "web:*", "--buffer-size=64K", "--trigger=web:alarm"]
    trace, _ = furrow.record(program, *sorted(os.sched_getaffinity(0))[:2], options=options)
    (end,) = [event for event in viewed(furrow, trace) if event["name"] == "web:timed_end"]
    (timed,) = report(furrow, "ranges", trace)["ranges"]
    assert (timed["count"], timed["max_ns"]) == (1, end["fields"]["duration_ns"])


def test_a_filter_on_the_duration_still_gives_ranges(furrow):
    options = ["-e", "web:*", "--filter", "duration_ns >= 30000000"]
    trace, _ = furrow.record(furrow.build("bursts.c", package="furrow"), options=options)
    (timed,) = report(furrow, "ranges", trace)["ranges"]
    assert timed["name"] == "web:timed" and timed["count"] >= 5 and timed["min_ns"] >= 30e6


@pytest.mark.parametrize("count", [100, 3000])
def test_snapshots_that_overlap_count_each_event_once(furrow, count):
    program = furrow.serve("pin")
    setup = ("enable-channel", "ring", "--subbuf-size=64K"), ("enable-event", "-c", "ring", "load:item")
    with furrow.session(*setup, create=["--snapshot"]) as trace:
        for _ in range(5):
            program(f"emit={count}")
            furrow("snapshot", "record")
    assert len(furrow.lines(trace)) > 5 * count
    events = report(furrow, "events", trace)
    assert by_name(events["events"])["load:item"]["count"] == 5 * count
    assert not any("between the snapshots" in warning for warning in events["warnings"])


def test_snapshots_that_are_apart_say_so(furrow):
    program = furrow.serve("pin")
    setup = ("enable-channel", "ring", "--subbuf-size=4K"), ("enable-event", "-c", "ring", "load:item")
    with furrow.session(*setup, create=["--snapshot"]) as trace:
        for _ in range(2):
            program("emit=5000")
            furrow("snapshot", "record")
    events = report(furrow, "events", trace)
    assert by_name(events["events"])["load:item"]["count"] == len(furrow.lines(trace))
    assert any("between the snapshots" in warning for warning in events["warnings"])


def test_waiting_for_the_collector_makes_no_request_slow(furrow):
    options = ["--lossless", "--buffer-size=4K", "-e", "web:plain_*,furrow_process:*"]
    trace, _ = furrow.record(furrow.build("bursts.c", package="furrow"), options=options)
    total = left_out = waited = 0
    for event in viewed(furrow, trace):
        if event["name"] == "web:plain_begin":
            begin, waited = event["time_ns"], 0
        elif event["name"] == "furrow_process:collector_wait":
            waited += event["fields"]["duration_ns"]
        elif event["name"] == "web:plain_end":
            total += event["time_ns"] - begin
            left_out += min(waited, event["time_ns"] - begin)
    (plain,) = report(furrow, "ranges", trace)["ranges"]
    assert left_out > 0 and plain["total_ns"] == total - left_out
