"""What keeps a session in bounds for days, and `furrow top`."""

import json
import os
import signal

from harness import counted, eventually


def names_in(trace):
    return sorted(path.name.split("-")[-1] for path in (trace / "archives").iterdir())


def rotate(furrow, times, events=1000):
    program = furrow.serve()
    for _ in range(times):
        program(f"emit={events}")
        furrow("rotate")


def test_the_latest_chunks_are_kept(furrow):
    trace = furrow.start(("enable-event", "load:*"), ("enable-rotation", "--keep=2"))
    rotate(furrow, 1)
    (trace / "archives/mine").mkdir()
    rotate(furrow, 4)
    eventually(lambda: names_in(trace) == ["3", "4", "mine"])
    assert furrow.sequences(trace) == {0: counted(2000, 2000)}
    furrow("disable-rotation", "--keep")
    rotate(furrow, 1)
    assert names_in(trace) == ["3", "4", "5", "mine"]
    furrow("enable-rotation", "--keep-size=1")
    eventually(lambda: names_in(trace) == ["5", "mine"])


def test_finished_chunks_are_packed(furrow):
    trace = furrow.start(("enable-event", "load:*"), ("enable-rotation", "--pack", "--keep=3"))
    program = furrow.serve()
    for command in ["rotate"] * 4 + ["destroy"]:
        program("emit=1000")
        furrow(command)
    eventually(lambda: names_in(trace) == ["2.furrow", "3.furrow", "4.furrow"])
    rows = furrow("query", "--format=csv", "select count(*), min(number), max(number) from load:item", trace)
    assert rows.stdout.split()[1] == "3000,2000,4999" and rows.stderr == ""


def test_the_limit_of_size_is_for_packed_chunks(furrow):
    trace = furrow.start()
    rotate(furrow, 4, 40_000)
    furrow("enable-rotation", "--pack", "--keep-size=2M")
    eventually(lambda: names_in(trace) == [f"{number}.furrow" for number in range(4)])


def test_a_follower_misses_nothing_of_chunks_that_are_packed(furrow):
    trace = furrow.start(("enable-event", "load:*"), ("enable-rotation", "--pack"))
    program = furrow.serve("emit=1")
    follower = furrow.spawn(furrow.command, "view", "--follow", "--format=jsonl", "-e", "load:item", trace)
    follower.stdout.readline()
    # Many chunks are then new to it at once.
    follower.send_signal(signal.SIGSTOP)
    for _ in range(5):
        program("emit=100")
        furrow("rotate")
    eventually(lambda: "4.furrow" in names_in(trace))
    assert furrow("query", "--format=csv", "select count(*) from load:item", trace).stdout.split()[1] == "501"
    follower.send_signal(signal.SIGCONT)
    assert [json.loads(follower.stdout.readline())["fields"]["number"] for _ in range(500)] == counted(500, 1)
    furrow("destroy")
    assert follower.wait(20) == 0
    eventually(lambda: all(name.endswith(".furrow") for name in names_in(trace)))


def test_a_chunk_with_a_file_of_yours_stays_a_folder(furrow):
    trace = furrow.start()
    rotate(furrow, 2)
    (min((trace / "archives").glob("*-0")) / "notes.txt").write_text("mine")
    furrow("enable-rotation", "--pack")
    eventually(lambda: names_in(trace) == ["0", "1.furrow"])


def test_the_policy_is_saved(furrow):
    furrow("create", "web", "-o", "web")
    furrow("enable-rotation", "--size=1G", "--keep=4", "--keep-size=2G", "--pack")
    furrow("save", "-o", "saved")
    furrow("destroy")
    furrow("load", "-i", "saved/web.lttng")
    assert furrow.status("web")["rotation"] == {
        "timer_us": 0,
        "size": 1 << 30,
        "keep": 4,
        "keep_size": 2 << 30,
        "pack": True,
    }


def test_top(furrow):
    furrow.start(("enable-event", "shop:*"), ("enable-rotation", "--timer=400ms", "--keep=8", "--pack"))
    top = furrow.spawn(furrow.command, "top", "--json", "--interval=300ms")
    assert json.loads(top.stdout.readline())["events"] == []
    furrow.spawn(furrow.build("documented.c", package="furrow"), "forever")
    screen = next(each for each in map(json.loads, top.stdout) if each["ranges"])
    assert screen["channels"][0]["events_per_second"] > 0 and screen["notes"] == []
    assert screen["slowest"][0]["duration_ns"] >= screen["ranges"][0]["max_ns"] > 0
    assert "shop:order" in {each["name"] for each in screen["events"]}
    assert "Slowest so far" in furrow("top", "-n1", "-d", "0.5").stdout
    furrow("destroy")
    assert top.wait(10) == 0


def test_top_shows_losses(furrow):
    furrow.start(
        ("enable-channel", "c", "--subbuf-size=4K", "--num-subbuf=2"), ("enable-event", "-c", "c", "load:*")
    )
    furrow.run(furrow.load, "pin", "emit=300000")
    [channel] = json.loads(furrow("top", "--json", "-n1", "-d", "100ms").stdout)["channels"]
    assert channel["lost"] > 0 and channel["lost"] + channel["events"] >= 300_000


def test_top_pairs_no_begin_with_the_end_of_another_range(furrow):
    program = furrow.build("lost_ends.c", package="furrow")
    furrow.start(
        ("enable-channel", "c", "--subbuf-size=4K", "--num-subbuf=2"), ("enable-event", "-c", "c", "shop:*")
    )
    top = furrow.spawn(furrow.command, "top", "--json", "--interval=200ms")
    screens = map(json.loads, top.stdout)
    next(screens)
    collector = furrow.status()["collector_pid"]
    os.kill(collector, signal.SIGSTOP)
    try:
        writer = furrow.spawn("taskset", "-c", min(os.sched_getaffinity(0)), program)
        assert writer.stdout.readline() == "full\n"
    finally:
        os.kill(collector, signal.SIGCONT)
    next(each for each in screens if each["events"])
    print(file=writer.stdin, flush=True)
    screen = next(each for each in screens if "shop:later" in {kind["name"] for kind in each["ranges"]})
    assert screen["channels"][0]["lost"] > 0
    assert {each["name"] for each in screen["slowest"]} == {"shop:later"}
