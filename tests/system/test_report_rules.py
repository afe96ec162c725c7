"""What `furrow report` makes of events whose every time is known."""

import json
import math
import os
import pty
import random
import re
import subprocess
import termios

import pytest

from made_traces import EPOCH
from scripted_traces import Script, by_name, pick, report

HOSTILE = b'</script><img src=x>\x1b[31m\xff\xf0\x9f\x8c\xbe"\\'


@pytest.mark.parametrize("seed", range(3))
def test_memory_agrees_with_a_model(furrow, seed):
    chance, script = random.Random(seed), Script()
    live, defined, total, peak, at_peak = {}, set(), 0, 0, {}
    for time in range(1, 20000):
        pid, pointer, cpu = chance.randrange(1, 4), 16 * chance.randrange(1, 400), chance.randrange(3)
        where = {"vpid": pid, "vtid": 10 * pid + chance.randrange(3), "cpu": cpu}
        if (pid, pointer) in live:
            script.free(time, pointer, **where)
            total -= live.pop((pid, pointer))[0]
            continue
        size, site = chance.randrange(1000), chance.randrange(1, 30)
        stack = [] if (cpu, site) in defined else [site, 0x99]
        defined.add((cpu, site))
        script.malloc(time, pointer, size, stack_id=site, stack=stack, **where)
        live[pid, pointer] = size, site
        total += size
        if total > peak:
            peak, at_peak = total, dict(live)

    def by_site(blocks):
        return {
            site: sum(size for size, other in blocks.values() if other == site) for _, site in blocks.values()
        }

    memory = report(furrow, "memory", script)
    assert pick(memory, "live_bytes", "live_blocks", "peak_bytes") == (total, len(live), peak)
    for key, blocks in (("leaks", live), ("peak_holders", at_peak)):
        assert {row["stack"][0]["address"]: row["bytes"] for row in memory[key]} == by_site(blocks)
    for key in ("processes", "threads"):
        assert sum(row["bytes_at_peak"] for row in memory[key]) == peak
    assert max(point["max_bytes"] for point in memory["over_time"]) == peak


def test_deep_recursion_with_stray_exits_and_many_threads(furrow):
    script = Script()
    for time in range(60000):
        script.enter(time, 1) if time < 30000 else script.leave(time, 2)
    for thread in range(1000):
        script.enter(60000 + 2 * thread, 3, vtid=100 + thread)
        script.leave(60001 + 2 * thread, 3, vtid=100 + thread)
    trace = script.write(furrow.fresh("trace"))
    profile = report(furrow, "functions", trace)
    assert pick(profile, "calls", "unmatched_exits") == (31000, 30000)
    assert by_name(profile["functions"])["0x3"]["total_ns"] == 1000
    assert len(furrow("report", "functions", trace).stdout) < 3000


@pytest.mark.parametrize("count, tolerance", [(1000, 0), (6000, 0.01)])
def test_percentiles_and_the_slowest(furrow, count, tolerance):
    chance, script = random.Random(count), Script()
    durations = [int(chance.lognormvariate(8, 1)) for _ in range(count)]
    for number, duration in enumerate(durations):
        script.add(500000 * number, "db:query_start", number=number, table="orders")
        script.add(500000 * number + duration, "db:query_end")
    (row,) = report(furrow, "ranges", script)["ranges"]
    assert pick(row, "name", "count", "total_ns", "max_ns") == (
        "db:query",
        count,
        sum(durations),
        max(durations),
    )
    for percent in (50, 90, 99):
        expected = sorted(durations)[math.ceil(count * percent / 100) - 1]
        assert row[f"p{percent}_ns"] == pytest.approx(expected, rel=tolerance)
    assert sum(bar["count"] for bar in row["histogram"]) == count
    slowest = durations.index(max(durations))
    assert pick(row["slowest"][0], "begin_ns", "fields") == (
        EPOCH + 500000 * slowest,
        {"number": slowest, "table": "orders"},
    )


def test_without_a_kind_it_answers_what_it_can(furrow):
    script = Script([])
    script.malloc(0, 0x10, 1)
    for time in range(1, 5):
        script.add(time * 500_000_000, "mill:depth", value=float(time))
    answers = json.loads(furrow("report", "--json", script.write(furrow.fresh("trace"))).stdout)
    assert [kind in answers for kind in ("memory", "functions", "locks", "ranges")] == [
        True,
        False,
        False,
        False,
    ]
    depth = answers["events"]["events"][0]
    assert pick(depth, "name", "count", "per_second") == ("mill:depth", 4, 2)
    assert depth["values"] == {"min": 1, "mean": 2.5, "max": 4, "last": 4}


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["memory"], 1, "furrow record --memory"),
        (["functions"], 1, "furrow record --functions"),
        (["locks"], 1, "furrow record --locks"),
        (["ranges"], 1, "furrow record --roctx"),
        (["memroy"], 2, "did you mean 'memory'"),
        (["memory", "locks"], 2, "name one at most"),
        (["events", "--allocator=f"], 2, "only to the report of memory"),
        (["--top=0"], 2, "--top"),
        (["--pair=a:ask"], 2, "BEGIN,END"),
        (["--pair=a:ask,a:anser"], 2, "did you mean 'a:answer'"),
        (["--pair=a:ask,a:ask"], 2, "named twice"),
        (["--pair=a:ask,a:answer,id"], 2, "'a:answer' has no field 'id'"),
        (["--symbols=absent"], 1, "absent"),
        (["--symbols=trace/metadata"], 1, "trace/metadata: line 1"),
        (["--sysroot=absent"], 1, "not a folder"),
    ],
)
def test_refusals(furrow, words, status, message):
    script = Script()
    script.add(1, "a:ask", id=1)
    script.add(2, "a:answer")
    assert message in furrow("report", *words, script.write(furrow.folder / "trace"), status=status).stderr


def test_losses_come_first_and_damage_fails(furrow):
    script = Script()
    for time in range(3):
        script.malloc(time, 16 + 16 * time, 1)
    lossy = script.write(furrow.fresh("trace"), discarded=9)
    first, second = furrow("report", "memory", lossy).stdout.splitlines()[:2]
    assert "lost 9 events (75%" in first and "leak" in second
    assert report(furrow, "events", lossy)["discarded"] == 9
    assert (
        "mid-run" in furrow("report", script.write(furrow.fresh("trace"), sequence=5)).stdout.splitlines()[0]
    )
    cut = script.write(furrow.fresh("trace"))
    os.truncate(cut / "channel_0", (cut / "channel_0").stat().st_size - 1)
    result = furrow("report", "memory", cut, status=1)
    assert (
        "damaged" in result.stdout.splitlines()[0]
        and "2 allocations" in result.stdout
        and "channel_0" in result.stderr
    )


def hostile_trace(furrow):
    script = Script()
    script.dump(0, {0x10000: b"/gone/" + HOSTILE})
    script.enter(1, 0x10100)
    script.add(2, "roctx:range_push", message=HOSTILE + 200 * b"x", level=0)
    script.add(3000, "roctx:range_pop", level=0)
    return script.write(furrow.fresh("trace"))


def test_names_stay_text(furrow):
    trace = hostile_trace(furrow)
    tables = furrow("report", trace, env={"LC_ALL": "C"}).stdout
    assert "\x1b" not in tables and "\\xff" in tables.lower() and tables.replace("\U0001f33e", "").isascii()
    document = furrow("report", "ranges", "--json", trace).stdout
    assert "<" not in document and document.isascii()
    assert json.loads(document)["ranges"][0]["name"].startswith(HOSTILE.decode(errors="replace"))


def test_a_terminal_gets_colour_and_lines_that_fit(furrow):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    child = furrow.spawn(
        furrow.command, "report", "ranges", hostile_trace(furrow), stdout=theirs, env={"TERM": "xterm"}
    )
    os.close(theirs)
    output = subprocess.run(["cat"], stdin=ours, capture_output=True, text=True).stdout
    os.close(ours)
    assert child.wait() == 0 and "\x1b[1m" in output
    assert max(map(len, re.sub("\x1b\\[[0-9;]*m", "", output).splitlines())) <= 100


def events_of_printed_command(furrow, *words):
    command = re.search(r"(?m)^  furrow view .*", furrow("report", "ranges", *words).stdout)[0]
    output = furrow.run("bash", "-c", command, env={"TZ": "Asia/Tokyo"}).stdout
    return re.findall(r" a:(\w+):", output)


@pytest.mark.parametrize("name", ["trace", "it's a $trace", "-trace", "a\\'\n\x1b"])
def test_the_command_for_the_slowest_range_shows_its_thread_alone(furrow, name):
    script = Script()
    for time, event, thread in [
        (1, "quick_begin", 10),
        (5, "quick_end", 10),
        (6, "quick_begin", 10),
        (9, "quick_end", 10),
        (10, "slow_begin", 11),
        (11, "elsewhere", 10),
        (12, "cause", 11),
        (15, "slow_end", 11),
        (16, "after", 11),
    ]:
        script.add(time, f"a:{event}", vtid=thread)
    script.write(furrow.folder / name)
    assert events_of_printed_command(furrow, "--", name) == ["slow_begin", "cause", "slow_end"]


@pytest.mark.parametrize(
    "contexts, answerer, shown",
    [
        (("vpid", "vtid"), 10, ["ask", "answer"]),
        (("vpid", "vtid"), 11, ["ask", "other", "answer"]),
        ((), 10, ["ask", "other", "answer"]),
    ],
)
def test_that_command_has_a_filter_only_for_a_range_of_one_known_thread(furrow, contexts, answerer, shown):
    script = Script(contexts)
    script.add(1, "a:ask", id=1)
    script.add(2, "a:other", vtid=12)
    script.add(3, "a:answer", id=1, vtid=answerer)
    trace = script.write(furrow.fresh("trace"))
    assert events_of_printed_command(furrow, "--pair=a:ask,a:answer,id", trace) == shown


def test_a_trace_without_ids_says_how_to_get_them(furrow):
    script = Script(contexts=())
    script.add(1, "a:work_begin")
    script.enter(2, 0x100)
    script.malloc(3, 0x10, 1)
    script.add(4, "a:work_end")
    for kind in ("ranges", "functions", "memory"):
        warning = report(furrow, kind, script)["warnings"][0]
        assert "'furrow add-context -t vpid -t vtid' before 'furrow start'" in warning


def test_processes_with_one_id_are_named_by_their_namespaces(furrow):
    script = Script(("vpid", "vtid", "pid_ns"))
    owners = [(1, 71), (1, 72), (2, 72), (1, 73)]
    for edge, start in (("begin", 0), ("end", 20)):
        for number, (pid, space) in enumerate(owners):
            script.add(start + number * (2 if start else 1), f"a:work_{edge}", vpid=pid, vtid=4, pid_ns=space)
    trace = script.write(furrow.fresh("trace"))
    assert re.findall(r"(?:pid_ns \d+: )?process \d/4", furrow("report", "ranges", trace).stdout) == [
        "pid_ns 73: process 1/4",
        "process 2/4",
        "pid_ns 72: process 1/4",
        "pid_ns 71: process 1/4",
    ]
    slowest = report(furrow, "ranges", trace)["ranges"][0]["slowest"]
    assert [pick(row, "pid", "pid_ns") for row in slowest] == owners[::-1]
    assert events_of_printed_command(furrow, trace) == ["work_begin", "work_end"]
