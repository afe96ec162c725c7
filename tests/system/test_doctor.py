import json
import os
import shutil
import signal

import pytest

from harness import eventually, needs_root, not_sanitized


def examine(furrow, topic, *words, status=None, wrapper=(), **options):
    """The verdicts and texts of one topic's checks."""
    result = furrow.run(*wrapper, furrow.command, "doctor", "--json", *words, status=status, **options)
    checks = json.loads(result.stdout)["checks"]
    assert result.returncode == any(check["verdict"] == "problem" for check in checks)
    return "\n".join(
        f"{check['verdict']}: {check['finding']} -> {check['advice']}"
        for check in checks
        if check["topic"].startswith(topic)
    )


def mounting(commands):
    return ["unshare", "--mount", "sh", "-ec", commands + '; exec "$@"', "sh"]


def built_for_lttng(furrow, *flags):
    program = furrow.fresh("stock")
    source = '#include <lttng/tracef.h>\n#include <unistd.h>\nint main() { tracef("x"); pause(); }'
    furrow.run(
        "gcc",
        "-xc",
        "-",
        "-o",
        program,
        "-llttng-ust",
        *flags,
        input=source,
        env={"CPATH": "", "LIBRARY_PATH": "", "LD_LIBRARY_PATH": ""},
    )
    return program


def test_a_sound_machine(furrow):
    lines = furrow("doctor").stdout
    for topic in (
        "installation",
        "run directory",
        "buffer space",
        "trace space",
        "rseq",
        "clock",
        "sessions",
    ):
        assert f" {topic}: " in lines
    assert "problem" not in lines


def test_a_run_directory_that_others_can_write_to(furrow):
    furrow.run_directory.mkdir(exist_ok=True)
    furrow.run_directory.chmod(0o777)
    assert examine(furrow, "run directory", status=1).startswith(
        f"problem: {furrow.run_directory} must be a folder"
    )


@needs_root
def test_space(furrow):
    furrow.run_directory.mkdir(exist_ok=True)
    small = "mount -t tmpfs -o size=1m,mode=755 none run"
    assert examine(furrow, "buffer", wrapper=mounting(small)).startswith("warning: 1 MiB free")
    full = mounting(small + "; head -c 1000k /dev/zero >run/filler")
    assert "events are lost" in examine(furrow, "buffer", wrapper=full, status=1)
    home = {"HOME": str(furrow.run_directory)}
    assert examine(furrow, "trace space", wrapper=mounting(small), env=home).startswith(
        "warning: 1 MiB free for"
    )


def test_restartable_sequences(furrow):
    found = examine(furrow, "rseq", env={"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}, status=0)
    assert found.startswith("warning") and found.endswith("out of GLIBC_TUNABLES")


@needs_root
def test_another_clock_source(furrow):
    folder = "/sys/devices/system/clocksource/clocksource0"
    disguise = mounting(
        f"mount -t tmpfs none {folder}; echo hpet >{folder}/current_clocksource; "
        f"echo 'hpet tsc arch_sys_counter ' >{folder}/available_clocksource"
    )
    found = examine(furrow, "clock", wrapper=disguise, status=0)
    assert found.startswith("warning: the clock source is hpet") and "root can change that" in found


def test_why_a_session_is_empty(furrow):
    served = furrow.serve()
    furrow("create", "web")
    assert "no enabled channel has an enabled rule" in examine(furrow, "session web", status=1)
    furrow("enable-event", "load:itme")
    assert examine(furrow, "session web", status=1) == "problem: never started -> furrow start web"
    furrow("start")
    assert "did you mean 'load:item'" in examine(furrow, "session web", status=1)
    assert examine(furrow, "process", "--pid", served.pid).startswith("ok: sessions can record it")
    furrow("disable-event", "load:itme")
    furrow("enable-event", "load:item", "--filter", "number == 3")
    served("emit=3")
    assert "none has come that passes the filters" in examine(furrow, "session web", status=0)
    served("emit=3")
    assert examine(furrow, "session web", status=0).startswith("ok: recording; 1 event in ")
    furrow("untrack", "--vpid", "--all")
    assert "a tracker allows no process" in examine(furrow, "session web", status=1)
    assert "problem: the trackers of session web leave it out" in examine(
        furrow, "process", "--pid", served.pid
    )


def test_triggers_that_do_nothing(furrow):
    furrow.serve()
    condition = ["--condition", "event-rule-matches", "--name"]
    furrow("add-trigger", "--name", "lost", *condition, "load:item", "--action", "stop-session", "nosuch")
    furrow("add-trigger", "--name", "misspelt", *condition, "load:itme", "--action", "notify")
    assert "problem: it acts on the session nosuch" in examine(furrow, "trigger lost", status=1)
    eventually(lambda: "did you mean 'load:item'" in examine(furrow, "trigger misspelt"))


def test_an_empty_recording(furrow):
    furrow.record("env", "-i", furrow.load, "emit=1")
    assert "no program joined it" in examine(furrow, "latest", status=0)
    furrow.record(furrow.load, "emit=1", options=["--filter", "number > 5"])
    assert "no event came that passed" in examine(furrow, "latest", status=0)
    furrow.record(furrow.load, "emit=1")
    assert examine(furrow, "latest", status=0) == ""


@needs_root
def test_two_containers_whose_programs_have_the_same_id(furrow):
    def first_process(setup):
        wrapper = ["unshare", "--pid", "--fork", "--kill-child", *mounting(setup)]
        outer = furrow.serve(wrapper=wrapper).process.pid
        return furrow.run("pgrep", "--parent", outer).stdout.strip()

    reached = first_process("true")
    apart = first_process("mount -t tmpfs none /dev/shm; mount -t tmpfs -o mode=755 none run")
    assert "sessions can record it" in examine(furrow, "process", "--pid", reached, status=0)
    assert "a /dev/shm of its own" in examine(furrow, "process", "--pid", apart, status=1)


@pytest.mark.parametrize(
    "variable, value, words",
    [
        ("FURROW_ATTACH", "0", "FURROW_ATTACH=0"),
        ("FURROW_RUNDIR", "other", "FURROW_RUNDIR=other, and so another"),
    ],
)
def test_a_process_out_of_reach(furrow, variable, value, words):
    pid = furrow.serve(env={variable: value}).pid
    assert words in examine(furrow, "process", "--pid", pid, status=1)


def test_a_stopped_process(furrow):
    pid = furrow.serve().pid
    os.kill(pid, signal.SIGSTOP)
    assert "it is stopped" in examine(furrow, "process", "--pid", pid, status=1)


def test_a_process_without_a_tracer(furrow):
    assert "it has loaded no tracer" in examine(furrow, "process", "--pid", os.getpid(), status=1)
    assert "there is no process 2147483647" in furrow("doctor", "--pid", 2**31 - 1, status=1).stderr


@not_sanitized
def test_a_program_built_for_lttng(furrow):
    program = built_for_lttng(furrow)
    plain = {"LD_LIBRARY_PATH": ""}
    recorded, here = examine(furrow, "program ", program, env=plain, status=0).splitlines()
    assert recorded.startswith(
        f"ok: under 'furrow record' it loads {furrow.prefix.resolve()}/lib/libfurrow.so.1"
    )
    assert here.startswith("warning: started from this shell, it loads LTTng's own /usr/lib/")
    assert "warning" not in examine(furrow, "program ", program)

    pid = furrow.spawn(program, env=plain).pid
    eventually(lambda: "it has loaded LTTng's own" in examine(furrow, "process", "--pid", pid))


def test_programs_that_cannot_be_recorded(furrow):
    furrow.run("gcc", "-static", "-xc", "-", "-o", "static", input="int main() {}")
    assert examine(furrow, "program ", "./static", status=1).startswith("problem: it is linked statically")
    hostile = furrow.folder / "$(touch made) 'x"
    shutil.copy("/bin/true", hostile)
    assert examine(furrow, "program ", hostile, status=0).startswith("warning: it links no tracer")
    assert not (furrow.folder / "made").exists()
    assert "missing" in furrow("doctor", "./missing", status=1).stderr
