"""`furrow record` changes as little about its command as `env` or `time` would."""

import os
import select
import signal
import subprocess
import time

import pytest

from harness import counted, needs_root

USER = 54321


def wrapped(furrow, *command):
    return [furrow.command, "record", "-o", furrow.fresh("trace"), "-e", "load:*", "--", *command]


@pytest.mark.parametrize(
    "number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGRTMIN + 2, signal.SIGPWR]
)
@pytest.mark.parametrize("own_group", [[], ["own-group"]], ids=["same group", "own group"])
def test_each_signal_arrives_once(furrow, number, own_group):
    program = furrow.build("counts_signals.c", package=None)
    job = furrow.spawn(*wrapped(furrow, program, int(number), *own_group), stderr=subprocess.DEVNULL)
    job.stdout.readline()
    for send in os.killpg, os.kill, os.killpg, os.kill:
        send(job.pid, number)
        assert job.stdout.readline() == "got\n"
        # Room for a second copy to arrive, if there is one.
        time.sleep(0.1)
    assert job.communicate()[0] == "4\n"


def test_ctrl_c_ends_the_script_after_the_trace_is_complete(furrow):
    command = wrapped(furrow, "sh", "-c", '"$0" emit=3; echo; exec sleep 60', furrow.load)
    script = furrow.spawn("env", "--default-signal=INT", "bash", "-c", '"$@"; echo went on', "bash", *command)
    script.stdout.readline()
    os.killpg(script.pid, signal.SIGINT)
    assert script.stdout.read() == "" and script.wait() == -signal.SIGINT
    assert furrow.sequences(command[3]) == {0: counted(3)}


def test_an_ignored_hangup_ends_no_recording(furrow):
    command = wrapped(furrow, "sh", "-c", 'exec 3<&0; "$0" serve <&3 &', furrow.load)
    job = furrow.spawn("nohup", *command, stderr=subprocess.PIPE)
    job.stdout.readline()
    job.send_signal(signal.SIGHUP)
    assert "programs that it started still run" in job.stderr.readline()
    job.communicate("emit=3\n")
    assert furrow.sequences(command[3]) == {0: counted(3)}


def test_pipes_are_the_commands_alone(furrow):
    reading, writing = os.pipe()
    command = wrapped(furrow, "bash", "-c", f"exec <&- >&- {writing}>&-; sleep 60")
    job = furrow.spawn(*command, pass_fds=[writing], stderr=subprocess.DEVNULL)
    os.close(writing)
    assert job.stdout.read() == "" and os.read(reading, 1) == b""
    os.close(reading)
    # A pipe without a reader has an error. The shell may hold a copy of its input for another moment.
    input_pipe = select.poll()
    input_pipe.register(job.stdin, select.POLLERR)
    assert input_pipe.poll(10_000)
    assert job.poll() is None


def test_the_command_inherits_what_it_would_have(furrow):
    look = ["grep", "-E", "Sig(Ign|Blk)", "/proc/self/status"]
    outer = ["env", "--ignore-signal=CHLD,HUP", "--block-signal=USR2"]
    assert furrow.run(*outer, *wrapped(furrow, *look)).stdout == furrow.run(*outer, *look).stdout
    closed = ["sh", "-c", 'exec "$@" <&- 2>&-', "sh"]
    command = wrapped(furrow, "sh", "-c", '"$0" emit=3; ls /proc/$$/fd', furrow.load)
    assert furrow.run(*closed, *command).stdout == "1\n"
    assert furrow.sequences(command[3]) == {0: counted(3)}


def test_a_crash_is_named(furrow):
    _, result = furrow.record("sh", "-c", "kill -SEGV $$", status=128 + signal.SIGSEGV)
    assert "the command was killed by signal 11 (SIGSEGV, Segmentation fault)" in result.stderr
    assert "killed" not in furrow.record("sh", "-c", "exit 139", status=139)[1].stderr


@needs_root
def test_root_leaves_a_users_home_usable(furrow):
    home = furrow.fresh("home")
    home.mkdir()
    os.chown(home, USER, USER)
    env = {"HOME": str(home)}
    furrow("record", "--", furrow.load, "emit=1", env=env)
    furrow.run("lttng", "create", "s", env=env)
    furrow("save", env=env)
    for folder in "furrow-traces", "lttng-traces", ".furrow", ".lttng", ".lttng/sessions":
        assert (home / folder).stat().st_uid == USER, folder
