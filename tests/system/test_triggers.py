"""Triggers, their actions, and `furrow record --trigger`."""

import json
import os
import signal
from pathlib import Path

import pytest

from harness import counted, eventually


def add(furrow, *words, name="t", **options):
    return furrow("add-trigger", f"--name={name}", "--condition=event-rule-matches", *words, **options)


def listed(furrow):
    return {trigger["name"]: trigger for trigger in json.loads(furrow("list-triggers", "--json").stdout)}


def done(furrow, name="t"):
    return [action["done"] for action in listed(furrow)[name]["actions"]]


def notifications(furrow, *names):
    return [json.loads(line) for line in furrow("notifications", "--json", *names).stdout.splitlines()]


@pytest.mark.parametrize("tunables", ["", "glibc.pthread.rseq=0"])
def test_a_snapshot_holds_the_event_that_caused_it(furrow, tunables):
    program = furrow.serve(env={"GLIBC_TUNABLES": tunables})
    add(
        furrow,
        "--type=user",
        "--name=load:item",
        "--filter=number == 150",
        "--action=snapshot-session",
        "trace1",
    )
    trace = furrow.start(("enable-event", "load:*"), ("add-context", "-t", "vtid"), create=["--snapshot"])
    program("emit=150")
    assert listed(furrow)["t"]["matches"] == 0 and not list(trace.iterdir())
    program("emit=1")
    eventually(lambda: done(furrow) == [1])
    assert furrow.sequences(trace) == {0: counted(151)} and furrow.events(trace)[77].endswith(
        'text = "plain" }'
    )


def test_actions_come_in_order_at_their_own_rates(furrow):
    trace = furrow.start(create=["--snapshot"])
    add(
        furrow,
        "--name=load:item",
        "--action",
        "snapshot-session",
        trace.name,
        "--rate-policy=every:10",
        "--name=tenth",
        "--path=kept",
        "--action=notify",
        "--rate-policy",
        "once-after:7",
    )
    furrow.run(furrow.load, "emit=35")
    eventually(lambda: done(furrow) == [3, 1])
    assert len(list(furrow.folder.glob("kept/tenth-*"))) == 3 and len(notifications(furrow)) == 1


def test_start_stop_and_rotate(furrow):
    furrow("create", "s", "-o", "out")
    furrow("enable-event", "load:item")
    add(furrow, "--log-level=WARNING..", "--filter=value == 1", "--action=start-session", "s", name="on")
    add(
        furrow,
        "--name=load:*",
        "--exclude-name=load:item",
        "--filter=value == 2",
        "--action=stop-session",
        "s",
        "--action=rotate-session",
        "s",
        "--action=stop-session",
        "absent",
        name="off",
    )
    program = furrow.serve("emit=5", "mark=1")
    eventually(lambda: done(furrow, "on") == [1])
    program("emit=5", "mark=2")
    eventually(lambda: done(furrow, "off") == [1, 1, 0])
    program("emit=5")
    assert [furrow.sequences(each) for each in furrow.folder.glob("out/archives/*")] == [{0: counted(5, 5)}]
    assert "no session 'absent'" in listed(furrow)["off"]["actions"][2]["last_failure"]


def test_notifications_carry_their_captures(furrow):
    captures = ["number", "text", "$ctx.vpid", "missing", "text[900]"]
    add(
        furrow,
        "--name=load:item",
        *(f"--capture={each}" for each in captures),
        "--action=notify",
        "--rate-policy=every:2",
    )
    follower = furrow.spawn(furrow.command, "notifications", "--follow", "t")
    program = furrow.serve("emit=4")
    assert "t: load:item: { number = 1, text = " in follower.stdout.readline()
    eventually(lambda: done(furrow) == [2])
    assert [each["captures"] for each in notifications(furrow)] == [
        dict(zip(captures, [number, "plain", program.pid, None, None])) for number in (1, 3)
    ]
    furrow("remove-trigger", "t")
    assert follower.wait(10) == 0 and listed(furrow) == {}


def test_a_misspelt_name_gets_a_warning(furrow):
    add(furrow, "--name=load:itme", "--action=notify", name="event")
    add(furrow, "--name=load:item", "--filter=nmber > 3", "--action=notify", name="field")
    add(furrow, "--name=load:item", "--filter=number > 3", "--action=notify", name="right")
    furrow.run(furrow.load, "emit=1")
    eventually(lambda: furrow("list-triggers").stderr.count("did you mean") == 2)
    event, field = sorted(furrow("list-triggers").stderr.splitlines())
    assert event.endswith("the trigger event: 'load:itme' matched no event; did you mean 'load:item'?")
    assert field.endswith("'nmber'; did you mean 'number'?")


def test_a_flood_is_counted_whole_and_takes_bounded_room(furrow):
    add(furrow, "--name=load:item", "--capture=number", "--action=notify")
    add(furrow, "--name=load:item", "--action=start-session", "absent", name="u")
    furrow.run(furrow.load, "emit=300000")

    def is_dealt_with(trigger):
        return sum(trigger["actions"][0][key] for key in ("done", "failed", "skipped")) == 300_000

    eventually(lambda: all(map(is_dealt_with, listed(furrow).values())), 60)
    assert int(furrow.run("du", "-sk", furrow.run_directory).stdout.split()[0]) < 8000


def watchers(furrow):
    def is_ours(process):
        try:
            return f"{furrow.run_directory}\0.trigger-".encode() in (process / "cmdline").read_bytes()
        except OSError:
            return False

    return [int(process.name) for process in Path("/proc").glob("[0-9]*") if is_ours(process)]


def test_a_killed_watcher_is_replaced_and_repeats_nothing(furrow):
    add(furrow, "--name=load:item", "--capture=number", "--action=notify")
    program = furrow.serve("emit=2")
    eventually(lambda: done(furrow) == [2])
    os.kill(watchers(furrow)[0], signal.SIGKILL)
    eventually(lambda: not watchers(furrow))
    program("emit=2")
    eventually(lambda: done(furrow) == [4])
    assert [each["captures"]["number"] for each in notifications(furrow)] == counted(4)
    furrow("remove-trigger", "t")
    eventually(lambda: not watchers(furrow))
    assert not list(furrow.run_directory.glob("sessions/.*"))


def test_the_listing_is_lttngs(furrow):
    assert (
        furrow.run(
            "lttng",
            "add-trigger",
            "--condition",
            "event-rule-matches",
            "--type=user",
            "--name",
            "a:*",
            "-x",
            "a:b",
            "--filter",
            "x>1",
            "--log-level=TRACE_WARNING..",
            "--capture",
            "y[2]",
            "--action",
            "snapshot-session",
            "s",
            "--max-size",
            "1M",
            "--rate-policy",
            "once-after:2",
        ).stdout
        == "Added trigger `trigger0`.\n"
    )
    assert furrow.run("lttng", "list-triggers").stdout.splitlines() == [
        "- name: trigger0",
        f"  owner uid: {os.geteuid()}",
        "  condition: event rule matches",
        "    rule: a:* (type: user tracepoint, filter: x>1, log level at least WARNING, exclusions: a:b)",
        "    captures:",
        "      - y[2]",
        "    errors: none",
        "  actions:",
        "    snapshot session `s`, max size: 1048576, rate policy: once after 2 occurrences",
        "      errors: none",
        "  errors: none",
    ]
    assert "trigger" not in furrow("list").stdout
    assert "exists already" in add(furrow, "--action=notify", name="trigger0", status=1).stderr
    assert "trigger0" in furrow("remove-trigger", "triger0", status=1).stderr


@pytest.mark.parametrize(
    "words, cause",
    [
        ([], "at least one --action"),
        (["--type=kernel", "--action=notify"], "user space only"),
        (["--filter=a >", "--action=notify"], "a >"),
        (["--capture=a + 1", "--action=notify"], "a + 1"),
        (["--action=notify", "--rate-policy=every:0"], "cannot be 0"),
        (["--action=snapshot-session"], "name of a session"),
        (["--action=explode"], "'explode' is not one of"),
    ],
)
def test_wrong_calls_add_nothing(furrow, words, cause):
    assert cause in add(furrow, *words, status=2).stderr and listed(furrow) == {}


def test_a_recording_keeps_what_led_up_to_each_match(furrow):
    trace = furrow.fresh("trace")
    program = furrow.serve(
        "pin",
        wrapper=[
            furrow.command,
            "record",
            "-o",
            trace,
            "--buffer-size=64K",
            "--trigger=load:mark if value > 5",
            "--",
        ],
    )
    program("emit=50000", "mark=1", "emit=50000", "mark=6")
    eventually(lambda: "value = 6" in furrow("view", trace, status=None).stdout)
    program("emit=100000")
    program.process.communicate()
    numbers = furrow.sequences(trace)[0]
    assert (
        {99_500, 99_999, 199_999} <= set(numbers) and len(numbers) < 4000 and numbers == sorted(set(numbers))
    )
    _, result = furrow.record(furrow.load, "emit=1", options=["--trigger=load:itme"])
    assert "--trigger matched 0 events" in result.stderr and "load:item" in result.stderr
