"""What the commands print and refuse, under both names."""

import os
import re
import signal
from pathlib import Path

import pytest

from harness import counted, eventually


def lttng(furrow, *words, **options):
    return furrow.run("lttng", *words, **options)


def test_lttng_prints_what_scripts_look_for(furrow):
    created = lttng(furrow, "create").stdout
    name, output = re.fullmatch(
        r"Session (auto-[\d-]+) created\.\nTraces will be output to (.*)\n", created
    ).groups()
    assert output == f"{furrow.folder}/lttng-traces/{name}"
    assert (furrow.folder / ".lttngrc").read_text() == f"session={name}\n"
    for words, line in (
        ("enable-event -u -a", "Enabled * in channel channel0"),
        (
            "enable-event -u a:* -x a:b --loglevel=TRACE_INFO",
            "Enabled a:* in channel channel0, without a:b",
        ),
        ("enable-channel -u c", f"Enabled channel c of session {name}"),
        ("add-context -u -t vpid", "Added the context vpid to all channels"),
        ("track -u --vuid=root", "The session now records virtual user ID root"),
        ("start", f"Started session {name}"),
        ("status", "      a:* (loglevel <= TRACE_INFO (6)) (type: tracepoint) [enabled] [exclusions: a:b]"),
        ("--no-sessiond list", f"  1) {name} [active]"),
        ("view -e echo", output),
        ("stop", f"Stopped session {name}"),
        ("destroy", f"Destroyed session {name}"),
        ("version", "lttng version 2.13.9 - furrow " + furrow("version").stdout.split()[1]),
    ):
        assert line in lttng(furrow, *words.split()).stdout.splitlines()
    assert lttng(furrow, "-q", "start", status=1).stderr == ""
    assert (
        lttng(furrow, "strat", status=2).stderr == "Error: unknown command 'strat'; did you mean 'start'?\n"
    )


def test_every_command_has_help(furrow):
    for command in furrow("--list-commands").stdout.split():
        assert f"Usage: furrow {command}" in furrow("help", command).stdout


REFUSED = [
    (["create", "../up"], "cannot be the name"),
    (["create", "a\nb"], "cannot be the name"),
    (["create", "s"], "exists already"),
    (["create", "t", "--set-url=ftp://127.0.0.1"], "not supported"),
    (["create", "t", "--set-url=net://127.0.0.1:70000"], "not from 1 to 65535"),
    (["create", "t", "--set-url=net://127.0.0.1/a/../b"], "'..' in its path"),
    (["create", "t", "--ctrl-url=tcp://127.0.0.1"], "need each other"),
    (["create", "t", "--live", "--snapshot"], "takes no snapshots"),
    (["create", "t", "-o", "/proc/t"], "/proc/t"),
    (["enable-channel", "new,a/b"], "cannot be a channel's name"),
    (["enable-channel", "new", "--subbuf-size=3X"], "--subbuf-size"),
    (["enable-channel", "new", "--subbuf-size=1G"], "the limit is 1 GiB"),
    (["enable-channel", "new", "--num-subbuf=0"], "--num-subbuf"),
    (["enable-channel", "new", "--overwrite", "--blocking-timeout=5"], "--blocking-timeout"),
    (["enable-channel", "new", "--buffers-pid"], "all for each process"),
    (["enable-channel", "new", "-W", "2"], "needs --tracefile-size"),
    (["enable-channel", "channel0", "--overwrite"], "cannot change"),
    (["enable-event", "-k", "sched_switch"], "LTTng's kernel tracer"),
    (["enable-event", "x", "-c", "new", "--filter", "a <"], "column"),
    (["enable-event", "x", "--loglevel=LOUD"], "not a log level"),
    (["enable-event"], "name the events"),
    (["disable-event", "load:*,load:item"], "no rule 'load:item'"),
    (["add-context", "-t", "vpid", "-t", "vtdi"], "did you mean 'vtid'?"),
    (["add-context", "-t", "$app.user"], "$app.PROVIDER:NAME"),
    (["add-context", "-t", "perf:thread:raw:rZ:x"], "rHEX:NAME"),
    (["track", "--vpid=1,x"], "--vpid"),
    (["track", "--vuid=no-such-user"], "no user"),
    (["track", "--vpid"], "--all"),
    (["enable-rotation", "--timer=soon"], "--timer"),
    (["rotate"], "never been started"),
    (["snapshot", "record"], "--snapshot"),
    (["start", "z"], "no session 'z'"),
    (["--mi=json", "list"], "not one of xml"),
    (["--mi=xml", "info"], "the commands that LTTng has"),
    (["enable-event", "--jul", "x", "--loglevel=LOUD"], "LOUD"),
    (["enable-event", "--python", "-u", "x"], "exclude each other"),
    (["enable-event", "--python", "x*", "-x", "xy"], "cannot be excluded by name"),
    (["enable-event", "--python", "x", "--loglevel=TRACE_INFO"], "not a log level of Python"),
    (["enable-event", "--python", "x", "--filter", "1) || (1"], "column 2"),
    (["enable-event", "x", "-c", "lttng_python_channel"], "only rules of --python"),
    (["enable-channel", "--python", "x"], "lttng_python_channel"),
    (["save", "z"], "no session 'z'"),
    (["save", "-o", "net://127.0.0.1"], "no local path"),
    (["save", "-o", "/proc/t"], "/proc/t"),
    (["load", "z"], "no session 'z' is saved"),
    (["load", "-i", "absent"], "absent: No such file"),
    (["load", "-i", "/dev/zero"], "larger than 64 MiB"),
    (["load", "--override-name=z"], "needs a session's name"),
]


def test_bad_input_gives_a_message_and_changes_nothing(furrow):
    furrow("create", "s", "-o", "out")
    furrow("enable-event", "load:*")
    before = furrow("list", "--json").stdout
    for words, complaint in REFUSED:
        result = lttng(furrow, *words, status=1)
        assert result.stderr.startswith("Error: ") and complaint in result.stderr and not result.stdout, words
    assert furrow("list", "--json").stdout == before


def test_names_that_are_not_text_stay_whole(furrow):
    output = os.fsdecode(b"out \xff\x1b[31m")
    assert "out \\xff\\x1b[31m" in furrow("create", "caf\u00e9", "-o", output).stdout.lower()
    furrow("enable-event", r"a\,b,load:*")
    furrow("start")
    assert [rule["pattern"] for rule in furrow.status()["channels"][0]["rules"]] == [r"a\,b", "load:*"]
    furrow.run(furrow.load, "emit=2")
    assert furrow("view", "caf\u00e9").stdout.count("load:item") == 2
    assert (furrow.folder / output / "ust").is_dir()


def test_status_and_stop_warn_of_rules_that_do_nothing(furrow):
    furrow.start(("enable-event", "load:itme"), ("enable-event", "load:*", "--filter", "$ctx.vtdi == 1"))
    furrow.run(furrow.load, "emit=1")
    for command in ("status", "stop"):
        told = furrow(command).stderr
        assert "'load:itme' matched no event; did you mean 'load:item'?" in told
        assert "'$ctx.vtdi'; did you mean '$ctx.vtid'?" in told


def test_the_supervisor_restarts_collectors_and_ends_the_sessions(furrow):
    furrow.run("lttng-sessiond", "--daemonize", "--no-kernel")
    pid_file = furrow.folder / ".lttng/lttng-sessiond.pid"
    supervisor = int(pid_file.read_text())
    try:
        assert Path(f"/proc/{supervisor}/comm").read_text() == "lttng-sessiond\n"
        assert "already running" in furrow.run("lttng-sessiond", "-d", status=1).stderr
        trace = furrow.start()
        os.kill(furrow.status()["collector_pid"], signal.SIGKILL)
        furrow.run(furrow.load, "emit=5")
        eventually(lambda: furrow.sequences(trace) == {0: counted(5)})
    finally:
        os.kill(supervisor, signal.SIGTERM)
    eventually(lambda: not pid_file.exists())
    assert "There is no session" in furrow("list").stdout


@pytest.mark.parametrize("option", ["--sig-parent", "-S"])
def test_the_supervisor_signals_its_parent(furrow, option):
    script = f"trap 'echo ready; kill $!' USR1; lttng-sessiond {option} & wait; wait"
    assert furrow.run("sh", "-c", script).stdout == "ready\n"
