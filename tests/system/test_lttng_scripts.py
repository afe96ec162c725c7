"""What scripts that were written for LTTng, up to 2.16, type and count on."""

import json
import os
import shlex
import signal

import pytest

from harness import counted, not_sanitized


@pytest.mark.parametrize(
    "script",
    [
        "create s --snapshot -o out; enable-event -u -a; start; snapshot record ''",
        "create s --snapshot -o out; enable-channel -u c --discard --blocking-timeout=100",
        "create s --snapshot -o out; enable-channel -u c --blocking-timeout=100",
        "create s --no-output; enable-channel -u c --blocking-timeout=inf",
        """create s -F ctf-2 -o out; enable-event -u a:b --filter '"a*" == "a b*"'""",
        "create s --no-output; enable-channel -u c --buffer-ownership=user --watchdog-timer=2000000; "
        "list --style=breathe s",
        "create a --no-output; enable-event -u -a; start --glob 'a*'; stop --all; "
        "clear --all; destroy --glob '*'",
    ],
)
def test_command_lines(furrow, script):
    for command in script.split(";"):
        furrow.run("lttng", *shlex.split(command))


def test_tuning_options_of_the_daemon_are_taken(furrow):
    furrow.run(
        "lttng-sessiond",
        "--daemonize",
        "--pidfile=pid",
        "--consumerd64-path=/nowhere",
        "--consumerd32-libdir=/nowhere",
        "--kconsumerd-err-sock=/nowhere",
        "--default-trace-format=ctf-2",
    )
    with furrow.session() as trace:
        furrow.run(furrow.load, "emit=1")
    os.kill(int((furrow.folder / "pid").read_text()), signal.SIGTERM)
    assert next(trace.rglob("metadata")).read_bytes().startswith(b"\x1e")


def test_trackers_and_timers_are_shown(furrow):
    furrow("create", "s", "--no-output")
    furrow("track", "-u", "--vpid=4242")
    assert "4242" in furrow.run("lttng", "list", "s").stdout
    furrow("enable-channel", "c", "--switch-timer=7001", "--read-timer=7002", "--monitor-timer=7003")
    assert all(str(timer) in json.dumps(furrow.status()) for timer in (7001, 7002, 7003))


def test_a_start_that_fails_freezes_nothing(furrow):
    trace = furrow.start()
    furrow("create", "second", "-o", trace)
    furrow("enable-event", "load:*")
    furrow("start", status=1)
    furrow("add-context", "-t", "vtid")


def test_babeltrace_1_prints_the_metadata(furrow):
    for words in ("create", "s", "-o", "out"), ("enable-event", "-u", "load:*"), ("start",):
        furrow.run("lttng", *words)
    furrow.run(furrow.load, "emit=3")
    furrow.run("lttng", "destroy")
    folder = next(furrow.folder.glob("out/**/metadata")).parent
    assert 'name = "load:item"' in furrow.run("babeltrace", "-o", "ctf-metadata", folder).stdout


def test_a_state_dump_is_not_made_up_for(furrow):
    furrow.serve()
    for words in (
        ("create", "s", "-o", "out"),
        ("enable-event", "-u", "load:*"),
        ("start",),
        ("enable-event", "-u", "lttng_ust_statedump:start"),
        ("regenerate", "statedump"),
        ("destroy",),
    ):
        furrow.run("lttng", *words)
    assert len(furrow.lines(furrow.folder / "out")) == 1


@not_sanitized
def test_lttngs_own_command_runs_beside_furrow(furrow):
    command = ("/usr/bin/lttng", "--version")
    plain = furrow.run(*command, env={"LD_LIBRARY_PATH": ""}).stdout
    assert furrow.run(*command).stdout == furrow.record(*command)[1].stdout == plain


def test_programs_meet_their_sessions_in_a_chosen_folder(furrow):
    furrow.env["LTTNG_UST_CTL_PATH"] = str(furrow.folder / "meeting")
    with furrow.session() as trace:
        for writer, place in enumerate(("meeting", "elsewhere")):
            furrow.run(
                "env",
                "-u",
                "FURROW_RUNDIR",
                f"LTTNG_UST_APP_PATH={furrow.folder / place}",
                furrow.load,
                f"writer={writer}",
                "emit=3",
            )
    assert furrow.sequences(trace) == {0: counted(3)}
