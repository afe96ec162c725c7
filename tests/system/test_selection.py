"""A part of a trace, and groups within it, in reports and exports."""

import json

import pytest

from harness import not_sanitized
from profiles import busy, profile
from scripted_traces import Script, by_name, pick, report, stacks


def shop():
    """Requests of 10, 20 ... ns begin every 100 ns, in turns for two customers in two processes."""
    script = Script()
    script.add(0, "furrow_process:thread_name", vpid=11, tid=11, name="worker")
    for number in range(1, 10):
        owner = {"vpid": 10 + number % 2}
        script.add(100 * number, "shop:pay_begin", customer=["ada", "bob"][number % 2], **owner)
        script.add(110 * number, "shop:pay_end", status=500 if number > 7 else 200, **owner)
    return script


@pytest.mark.parametrize(
    "options, total, count",
    [
        (["--begin=+305ns", "--end=+550ns"], 30 + 40 + 50, 3),
        (["--begin=1700000000.000000331"], 40 + 50 + 60 + 70 + 80 + 90, 6),
        (["--pid=10"], 20 + 40 + 60 + 80, 4),
        (["--thread=work*"], 250, 5),
        (["--thread=11,10", "-e", "shop:pay"], 450, 9),
        (["--filter", 'customer == "ada"'], 200, 4),
        (["--filter=status == 500"], 170, 2),
        (["--filter=status == 500", "--pid=11", "--begin=+950ns"], 90, 1),
    ],
)
def test_ranges(furrow, options, total, count):
    [row] = report(furrow, "ranges", shop(), *options)["ranges"]
    assert pick(row, "total_ns", "count", "unfinished", "unmatched_ends") == (total, count, 0, 0)
    assert row["slowest"][0]["fields"]["customer"] in ("ada", "bob")


def test_groups(furrow):
    rows = report(furrow, "ranges", shop(), "--by=customer,status")["ranges"]
    assert {(*row["group"].values(), row["name"]): row["total_ns"] for row in rows} == {
        ("ada", 200, "shop:pay"): 120,
        ("ada", 500, "shop:pay"): 80,
        ("bob", 200, "shop:pay"): 160,
        ("bob", 500, "shop:pay"): 90,
    }
    events = report(furrow, "events", shop(), "--by=$ctx.vpid", "-e", "*_end")
    assert [(row["group"], row["count"]) for row in events["events"]] == [
        ({"vpid": 11}, 5),
        ({"vpid": 10}, 4),
    ]
    assert events["event_count"] == 9
    trace = shop().write(furrow.fresh("trace"))
    assert "shop:pay thread=worker" in furrow("report", "--by=thread", trace).stdout
    assert "did you mean 'customer'" in furrow("report", "--by=custmer", trace, status=2).stderr


def test_a_name_chooses_the_whole_thread(furrow):
    script = Script()
    script.add(0, "furrow_process:thread_name", tid=10, name="app")
    script.add(1, "furrow_process:thread_name", vtid=11, tid=11, name="app")
    script.enter(2, 0xA, vtid=11)
    script.add(3, "furrow_process:thread_name", vtid=11, tid=11, name="alpha")
    script.leave(9, 0xA, vtid=11)
    script.enter(10, 0xB)
    script.leave(12, 0xB)
    assert [
        report(furrow, "functions", script, "--thread", name)["total_ns"] for name in ("alpha", "app")
    ] == [7, 2]


def test_what_misses_says_so(furrow):
    trace = shop().write(furrow.fresh("trace"))
    assert "did you mean 'worker'" in furrow("report", "ranges", "--thread=wroker", trace, status=1).stderr
    assert "no event is of the process 12" in furrow("report", "--pid=12", trace).stdout
    assert "no one event has all" in furrow("report", '--filter=status > 0 && customer == "a"', trace).stdout
    assert "outside the trace" in furrow("report", "--begin=+1m", trace, status=1).stderr
    assert len(furrow("view", "--thread=worker", "-e", "shop:*", trace).stdout.splitlines()) == 10


def test_memory_from_before_the_window_counts(furrow):
    script = Script(contexts=("vpid", "vtid", "ip"))
    script.malloc(0, 0x10, 1000, ip=1)
    script.malloc(1, 0x20, 500, ip=2)
    script.malloc(2, 0x30, 9000, ip=2)
    script.free(3, 0x30)
    for number in range(10):
        script.malloc(10 + 10 * number, 0x100 + number, 7, ip=3, vtid=12)
    script.free(45, 0x20, cpu=1)
    memory = report(furrow, "memory", script, "--begin=+25ns", "--end=+65ns")
    assert pick(memory, "start_bytes", "allocations", "frees", "unknown_frees") == (1514, 4, 1, 0)
    assert pick(memory, "peak_bytes", "live_bytes", "live_blocks") == (1528, 1042, 7)
    assert [pick(row, "address", "bytes", "start_bytes", "end_blocks") for row in memory["growth"]] == [
        (3, 28, 14, 6)
    ]
    assert pick(report(furrow, "memory", script, "--thread=12"), "peak_bytes", "frees") == (70, 0)
    trace = script.write(furrow.fresh("trace"))
    text = furrow("report", "memory", "--begin=+25ns", "--end=+65ns", trace).stdout
    assert "Growth" in text and "Never freed" not in text and "Leaks" not in text
    folded = furrow("export", "--to=folded", "--weight=allocated", "--begin=+25ns", "-o-", trace).stdout
    assert [line.split()[-1] for line in folded.splitlines()] == ["56"]


def nested():
    script = Script()
    script.enter(0, 0xA)
    script.add(5, "shop:pay_begin", id=1)
    script.mutex(6, "lock_req", 0x50)
    for time in 10, 40, 70:
        script.enter(time, 0xB)
        script.leave(time + 20, 0xB)
    script.mutex(92, "lock_acq", 0x50)
    script.add(95, "shop:pay_end")
    script.leave(100, 0xA)
    return script


def test_calls_and_waits_count_for_their_time_in_the_window(furrow):
    functions = report(furrow, "functions", nested(), "--begin=+50ns")
    assert {path: pick(node, "calls", "total_ns") for path, node in stacks(functions).items()} == {
        "0xa": (1, 50),
        "0xa;0xb": (2, 30),
    }
    assert by_name(functions["functions"])["0xb"]["min_ns"] == 20
    assert report(furrow, "locks", nested(), "--begin=+50ns")["wait_ns"] == 42
    assert list(stacks(report(furrow, "functions", nested(), "--filter=addr == 0xb"))) == ["0xb"]


def test_a_timeline_opens_what_is_open(furrow):
    script = nested()
    script.streams[0] = [each for each in script.streams[0] if each[0] not in (6, 92)]
    trace = script.write(furrow.fresh("trace"))
    events = json.loads(furrow("export", "--to=chrome", "--begin=+50ns", "-o-", trace).stdout)["traceEvents"]
    slices = [
        (each["ph"], each.get("name"), round(each["ts"] * 1000)) for each in events if each["ph"] in "BE"
    ]
    assert slices[:3] == [("B", "0xa", 0), ("B", "shop:pay", 0), ("B", "0xb", 0)]
    assert [time for phase, _, time in slices if phase == "E"] == [10, 40, 45, 50]


@not_sanitized
def test_halves_of_a_profile_add_up(furrow):
    trace, _ = profile(furrow, busy(furrow), 1, 1, 2000)
    whole = report(furrow, "cpu", trace)
    halves = [report(furrow, "cpu", trace, each) for each in ("--end=+50ms", "--begin=+50000001ns")]
    assert sum(half["samples"] for half in halves) == whole["samples"] > halves[0]["samples"] > 0
    assert 0 <= whole["running_ns"] - sum(half["running_ns"] for half in halves) < 10
