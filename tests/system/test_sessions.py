import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import counted, eventually, needs_root, not_sanitized

EVERYTHING = ("enable-event", "load:*")


def test_each_change_has_reached_a_running_program_when_its_command_returns(furrow):
    program = furrow.serve("emit=10")
    with furrow.session() as trace:
        for command in (
            ["stop"],
            ["start"],
            ["disable-event", "load:*"],
            EVERYTHING,
            ["disable-channel", "channel0"],
            ["enable-channel", "channel0"],
            ["untrack", "--vpid", "--all"],
            ["track", "--vpid", program.pid],
            ["track", "--vuid=54321"],
            ["track", "--vuid", "-a"],
        ):
            program("emit=10")
            furrow(*command)
        program("emit=10")
    program("emit=10")
    assert furrow.sequences(trace) == {0: [n for first in range(10, 120, 20) for n in counted(10, first)]}


def test_a_forked_child_attaches_too(furrow):
    program = furrow.serve("fork")
    with furrow.session() as trace:
        program("emit=5")
    assert furrow.sequences(trace) == {1: counted(5)}


def test_a_program_that_does_not_answer_is_named_and_catches_up(furrow):
    program = furrow.serve()
    furrow("create", "-o", "out")
    furrow(*EVERYTHING)
    program.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, program.pid, os.WSTOPPED)
    assert f"process {program.pid} (load, stopped) does not answer" in furrow("start").stderr
    program.process.send_signal(signal.SIGCONT)
    eventually(lambda: program("mark") or furrow.status()["channels"][0]["events"] > 0)


def test_sessions_and_channels_are_independent_and_channels_can_come_late(furrow):
    program = furrow.serve()
    with furrow.session() as outer:
        with furrow.session((*EVERYTHING, "--filter", "number < 3")) as inner:
            program("emit=5")
            furrow("enable-channel", "late")
            assert "channel0 has recorded without vuid" in furrow("add-context", "-t", "vuid").stderr
            furrow("enable-event", "-c", "late", "load:mark")
            program("mark=7")
    assert furrow.sequences(outer) == {0: counted(5)} and furrow.sequences(inner) == {0: counted(3)}
    ids = f"vpid = {program.pid}, vtid = {program.pid}"
    assert furrow.events(inner)[-1] == f"load:mark: {{ {ids}, vuid = {os.getuid()} }}, {{ value = 7 }}"


def test_no_event_is_lost_while_other_rules_and_sessions_change(furrow):
    with furrow.session() as trace:
        program = furrow.serve("background=20")
        for _ in range(10):
            with furrow.session(
                (*EVERYTHING, "--filter", "digit == 3"), ("add-context", "-t", "ip")
            ) as other:
                furrow("enable-event", "-s", trace.name, "load:item", "--filter", "number >= 0", status=None)
                furrow("disable-event", "-s", trace.name, "load:*")
                furrow("enable-event", "-s", trace.name, "load:*")
            assert all(number % 10 == 3 for number in furrow.sequences(other).get(-1, []))
        program("mark")
    numbers = furrow.sequences(trace)[-1]
    assert numbers == counted(len(numbers))


@not_sanitized
def test_memory_and_mappings_do_not_grow_with_sessions(furrow):
    program = furrow.serve("background=100")

    def footprint_after(cycles):
        for _ in range(cycles):
            with furrow.session(
                ("enable-event", "-a", "--filter", "digit != 3"), ("add-context", "-t", "vtid")
            ):
                program("emit=2")
        maps = Path(f"/proc/{program.pid}/maps")
        eventually(lambda: "/sessions/" not in maps.read_text())
        size = re.search(r"VmSize:\s*(\d+)", Path(f"/proc/{program.pid}/status").read_text())[1]
        return size, maps.read_text().count("\n")

    assert footprint_after(5) == footprint_after(40)


def test_the_listener_keeps_nothing_of_the_programs(furrow):
    assert furrow.run(furrow.load, "sleep=50", "descriptors").stdout == "0\n"
    closing = furrow.spawn(furrow.load, "sleep=50", "close")
    assert closing.stdout.read() == ""


@not_sanitized
def test_a_program_whose_main_thread_leaves_still_ends(furrow):
    with furrow.session() as trace:
        assert furrow.run(furrow.load, "leave", timeout=30).stdout == "last words\n"
    assert furrow.sequences(trace) == {0: counted(100)}


@not_sanitized
def test_thread_sanitizer_finds_nothing(furrow):
    program = furrow.build("load.c", "-fsanitize=thread", compiler="clang")
    fixed_addresses = ["setarch", "--addr-no-randomize"]
    with furrow.session() as trace:
        assert furrow.run(*fixed_addresses, program, "threads=3", "writer=7", "fork", "emit=2").stderr == ""
    assert sorted(furrow.sequences(trace)) == [1, 2, 3, 8]


def test_programs_are_listed_with_their_fields(furrow):
    program = furrow.serve()
    listing = furrow("list", "-u", "--fields").stdout
    assert f"PID: {program.pid} - Name: {furrow.load}\n" in listing
    assert (
        "load:item (loglevel: TRACE_INFO (6)) (type: tracepoint)\n        field: number (integer)\n"
        in listing
    )
    assert "field: digit (integer) [no write]" in listing
    program.process.kill()
    program.process.wait()
    assert json.loads(furrow("list", "-u", "--json").stdout) == {"programs": []}


def test_buffers_for_each_process_go_when_it_does(furrow):
    with furrow.session(("enable-channel", "own", "--buffers-pid"), (*EVERYTHING, "-c", "own")) as trace:
        furrow.run(furrow.load, "emit=2", "rename=0", "fork", "emit=3")
        furrow.run("sh", "-c", 'exec "$0" writer=5 emit=4', furrow.load)
        eventually(lambda: not list(furrow.run_directory.glob("sessions/*/buffers/*")))
        # One is the new name.
        assert furrow.status()["channels"][0]["events"] == 10
    found = sorted(
        (folder.name.split("-")[0], *furrow.sequences(folder).items()) for folder in trace.glob("ust/pid/*")
    )
    assert found == [("_._a_b", (1, counted(3))), ("load", (0, counted(2))), ("load", (5, counted(4)))]


def test_a_blocking_channel_loses_nothing(furrow):
    channel = (
        "enable-channel",
        "c",
        "--subbuf-size=4K",
        "--num-subbuf=2",
        "--blocking-timeout=inf",
        "--read-timer=200",
    )
    with furrow.session(channel, (*EVERYTHING, "-c", "c")) as trace:
        furrow.run(furrow.load, "emit=30000")
    assert furrow.sequences(trace) == {0: counted(30_000)}


@pytest.mark.parametrize("option", ["--discard", "--overwrite", "--blocking-timeout=10"])
def test_losses_behind_a_frozen_collector_are_counted(furrow, option):
    trace = furrow.start(("enable-channel", "c", "--subbuf-size=4K", option), (*EVERYTHING, "-c", "c"))
    collector = furrow.status()["collector_pid"]
    os.kill(collector, signal.SIGSTOP)
    furrow.run(furrow.load, "pin", "emit=2000")
    assert f"(process {collector}) is stopped" in furrow("status").stderr
    os.kill(collector, signal.SIGCONT)
    told = furrow("stop").stderr
    kept = furrow.sequences(trace)[0]
    assert kept == counted(len(kept), 2000 - len(kept) if option == "--overwrite" else 0)
    assert furrow.discarded(trace) == 2000 - len(kept) == furrow.status()["channels"][0]["discarded"]
    assert f"{2000 - len(kept):,} events lost" in told


def test_a_killed_collector_neither_loses_nor_repeats(furrow):
    with furrow.session() as trace:
        program = furrow.serve("background=10")
        for number in range(12):
            os.kill(furrow.status()["collector_pid"], signal.SIGKILL)
            program("emit=1000")
            if number % 4 == 0:
                furrow("rotate")
    sequences = furrow.sequences(trace)
    assert sequences[0] == counted(12_000) and sequences[-1] == counted(len(sequences[-1]))


def test_commands_at_the_same_time_all_take_effect(furrow):
    def at_once(commands):
        children = [furrow.spawn(furrow.command, *command, stderr=subprocess.DEVNULL) for command in commands]
        return sorted(child.wait() for child in children)

    assert at_once([["create", "s", "-o", f"out{number}"] for number in range(6)]) == [0] + [1] * 5
    assert at_once([["enable-event", f"e{number}"] for number in range(12)]) == [0] * 12
    assert len(furrow.status()["channels"][0]["rules"]) == 12
    assert at_once([["start"]] * 4) == [0, 4, 4, 4]
    assert at_once([["destroy", "s"]] * 4) == [0, 1, 1, 1]
    assert not list((furrow.run_directory / "sessions").iterdir())


def test_an_earlier_trace_is_moved_aside(furrow):
    for count in (2, 3):
        furrow("create", "first", "-o", "out")
        furrow(*EVERYTHING)
        furrow("start")
        furrow("create", "other", "-o", "out/")
        furrow(*EVERYTHING)
        assert "writes to" in furrow("start", status=1).stderr
        furrow.run(furrow.load, f"emit={count}")
        furrow("destroy", "--all")
    (earlier,) = furrow.folder.glob("out.until-*")
    assert (furrow.sequences(earlier), furrow.sequences("out")) == ({0: counted(2)}, {0: counted(3)})


def test_a_damaged_session_can_be_destroyed(furrow):
    furrow("create", "s", "-o", "out")
    collector = furrow.status()["collector_pid"]
    (furrow.run_directory / "sessions/s/control/config").write_text("garbage")
    assert "config is damaged" in furrow("status", status=1).stderr
    furrow("destroy", "s", status=1)
    assert "There is no session" in furrow("list").stdout
    eventually(lambda: not Path(f"/proc/{collector}/exe").exists())


@needs_root
def test_a_session_that_has_filled_its_run_directory_can_end(furrow):
    script = """set -e; mkdir run; mount -t tmpfs -o size=512K,mode=755 tmpfs run
        furrow create -o out; furrow enable-event 'load:*'; furrow start
        "$0" pin emit=100000; cat /dev/zero >run/rest || true; furrow stop; furrow destroy"""
    result = furrow.run("unshare", "--mount", "sh", "-c", script, furrow.load)
    assert "no room for the buffers" in result.stderr
    assert len(furrow.sequences("out")[0]) + furrow.discarded("out") == 100_000
