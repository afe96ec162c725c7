"""The names of threads, and the events that show the end of a thread, a process or a program."""

import re

from harness import not_sanitized
from scripted_traces import report

pytestmark = not_sanitized


def lives(furrow):
    return furrow.build("lives.c", "-O0", package=None)


def told(furrow, trace):
    found = (re.search(r"furrow_process:(\w+): .*(\{[^{]*\})$", line) for line in furrow.lines(trace))
    return [f"{match[1]} {match[2]}" for match in found if match]


def test_threads_have_the_names_that_they_take_are_given_or_inherit(furrow):
    trace, _ = furrow.record(lives(furrow), "name", options=["--memory"])
    names = [row["thread"] for row in report(furrow, "memory", trace)["threads"]]
    assert sorted(names) == ["by another", "by another", "by itself", "lives"]
    assert [event.split()[0] for event in told(furrow, trace)].count("thread_name") == 3
    assert told(furrow, trace).count("thread_end { }") == 3


def test_a_name_comes_with_any_choice_of_events_and_only_once(furrow):
    trace, _ = furrow.record(furrow.load, "emit=5", "rename=1", "emit=5", options=["-e", "load:*"])
    assert [re.sub(r"\d+", "N", event) for event in told(furrow, trace)] == [
        'thread_name { tid = N, name = "renamed" }'
    ]
    trace, _ = furrow.record(furrow.load, "rename=1", "emit=5", options=["-e", "load:*", "-x", "furrow_*"])
    assert told(furrow, trace) == []


def test_a_snapshot_has_a_name_that_was_given_long_before(furrow):
    program = furrow.serve("pin", "rename=1")
    setup = ("enable-channel", "ring", "--subbuf-size=4K"), ("enable-event", "-c", "ring", "load:item")
    with furrow.session(*setup, create=["--snapshot"]) as trace:
        program("emit=5000")
        furrow("snapshot", "record")
    assert ['"renamed"' in event for event in told(furrow, trace)] == [True]


def test_ends_and_execs(furrow):
    program = lives(furrow)
    trace, _ = furrow.record(program, "fail-exec", "child", "exec", options=["--memory"])
    assert [re.sub(r"pid = \d+, ", "", event) for event in told(furrow, trace)] == [
        'exec { path = "/nowhere" }',
        "exec_failed { error = 2 }",
        "child_end { status = 0, signal = 0 }",
        f'exec {{ path = "{program}" }}',
        "end { status = 0 }",
    ]
    trace, _ = furrow.record(
        "sh", "-c", '"$0" die; "$0" _exit; exit $?', program, options=["--memory"], status=3
    )
    ends = [
        re.sub(r"pid = \d+, ", "", event) for event in told(furrow, trace) if event.startswith("child_end")
    ]
    assert ends == ["child_end { status = 0, signal = 9 }", "child_end { status = 3, signal = 0 }"]


def test_a_session_has_the_ids_unless_it_is_lttngs(furrow):
    with furrow.session(("enable-event", "-a"), ("add-context", "-t", "vtid")) as trace:
        furrow.run(furrow.load, "rename=1", "mark")
    assert all(re.search(r"\{ vpid = \d+, vtid = \d+ \}", line) for line in furrow.lines(trace))
    assert [event.split()[0] for event in told(furrow, trace)] == ["thread_name", "end"]

    lttng, trace = furrow.prefix / "lib/furrow/lttng/bin/lttng", furrow.fresh("trace")
    for command in [f"create -o {trace}", "enable-event -u -a", "add-context -u -t vtid", "start"]:
        furrow.run(lttng, *command.split())
    furrow.run(furrow.load, "rename=1", "mark")
    furrow.run(lttng, "destroy")
    assert any("load:mark" in line for line in furrow.lines(trace))
    assert not any("vpid" in line or "furrow_process" in line for line in furrow.lines(trace))
