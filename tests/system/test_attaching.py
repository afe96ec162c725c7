"""--pid and --duration."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import counted, eventually, needs_root
from patched import Crowd, build, calls, needs_hooks, plug_in, tree

pytestmark = needs_hooks
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def report(furrow, subject, trace):
    return json.loads(furrow("report", subject, "--json", trace).stdout)


def stop(recorder):
    recorder.send_signal(signal.SIGINT)
    messages = recorder.stderr.read()
    assert recorder.wait() == 0, messages
    return messages


def test_each_kind_of_recording_leaves_the_process_as_it_was(furrow):
    crowd = Crowd(furrow, 4)
    eventually(lambda: len(os.listdir(f"/proc/{crowd.pid}/fd")) == 4)
    for _ in range(2):
        assert calls(furrow, crowd.record("--call=shape_*", "--call=hoard")[0]).keys() > {
            "shape_loop",
            "hoard",
        }
        assert "crowd:round" in "".join(furrow.events(crowd.record("--probe=crowd:round")[0]))
        leak = report(furrow, "memory", crowd.record("--memory", duration="300ms")[0])["leaks"][0]
        assert leak["stack"][0]["function"] == "hoard" and leak["bytes"] % 777 == 0
        assert "pthread_mutex_lock_acq" in "".join(furrow.events(crowd.record("--locks")[0]))
        assert "furrow_profile:" in "".join(furrow.events(crowd.record("--profile", duration="300ms")[0]))
        assert crowd.is_as_found()
    assert "warning" not in crowd.record("--profile")[1].stderr.replace("warning: the kernel refuses", "")
    crowd.tell()
    assert len(os.listdir(f"/proc/{crowd.pid}/fd")) == 4
    assert str(furrow.run_directory) not in Path(f"/proc/{crowd.pid}/maps").read_text()
    # A helper of an earlier attachment stays loaded, but records nothing.
    assert "lttng_ust_libc" not in "".join(furrow.events(crowd.record("--call=hoard")[0]))


@pytest.mark.parametrize("call", ["write", "writev", "sendmsg", "recv"])
def test_a_transfer_that_is_under_way_is_not_cut_short(furrow, call):
    process = furrow.spawn(build(furrow, "patient.c"), call)
    assert process.stdout.readline() == "ready\n"
    eventually(lambda: "State:\tS" in Path(f"/proc/{process.pid}/status").read_text())
    for option in ["--memory", "--call=*@libc"]:
        furrow("record", "-o", furrow.fresh("trace"), f"--pid={process.pid}", "--duration=1ms", option)
    assert process.communicate()[0] == "got 3000000 0\n" and process.returncode == 0


def test_pointers_to_free_and_the_loaders_error_from_before_hold(furrow):
    process = furrow.spawn(build(furrow, "patient.c"), "habits")
    assert process.stdout.readline() == "ready\n"
    trace = furrow.fresh("trace")
    recorder = furrow.spawn(
        furrow.command, "record", "-o", trace, f"--pid={process.pid}", "--memory", stderr=subprocess.PIPE
    )
    assert "recording process" in recorder.stderr.readline()
    print(file=process.stdin, flush=True)
    assert process.stdout.readline() == "ready\n"
    stop(recorder)
    assert "/nowhere/lib.so" in process.communicate()[0]
    memory = report(furrow, "memory", trace)
    assert (memory["allocations"], memory["frees"], memory["leaks"]) == (1, 1, [])


def test_samples_of_memory_between_full_recordings(furrow):
    crowd = Crowd(furrow, 2)
    for option in ["--sample-memory=1K", "--memory", "--sample-memory=2K"]:
        leaks = report(furrow, "memory", crowd.record(option, "--call=free@libc", duration="300ms")[0])[
            "leaks"
        ]
        assert leaks[0]["stack"][0]["function"] == "hoard"
    crowd.tell()


def test_limits_apply_to_calls_that_are_already_running(furrow):
    crowd = Crowd(furrow, 2)
    options = ["--call=hoard", "--call=shape_loop"]
    assert calls(furrow, crowd.record(*options, "--under=start_threads")[0]).keys() == {"hoard"}
    assert calls(furrow, crowd.record(*options, "--except=start_threads")[0]).keys() == {"shape_loop"}


def test_a_call_that_hangs_passes_the_least_duration(furrow):
    process = furrow.spawn(build(furrow, "patient.c"), "habits")
    assert process.stdout.readline() == "ready\n"
    trace = furrow.fresh("trace")
    options = [f"--pid={process.pid}", "--call=read@libc", "--min-duration=10ms", "--duration=1s"]
    recorder = furrow.spawn(furrow.command, "record", "-o", trace, *options, stderr=subprocess.PIPE)
    assert "recording process" in recorder.stderr.readline()
    print(file=process.stdin, flush=True)
    assert recorder.wait() == 0 and calls(furrow, trace) == {"read": 1}


def test_memory_behind_another_allocator(furrow):
    crowd = Crowd(furrow, 2, env={"LD_PRELOAD": "libjemalloc.so.2"})
    leaks = report(furrow, "memory", crowd.record("--memory", duration="300ms")[0])["leaks"]
    assert leaks[0]["stack"][0]["function"] == "hoard"
    crowd.tell()


def test_ctrl_c_ends_it_and_later_libraries_and_children_are_followed(furrow):
    crowd = Crowd(furrow, 0, plug_in(furrow))
    trace, recorder = crowd.start_recording("--call=plug_work@plug", "--call=shape_early_call")
    assert not crowd.is_as_found()
    crowd.tell("open")
    crowd.tell("shapes")
    crowd.tell("fork")
    child = int(Path(f"/proc/{crowd.pid}/task/{crowd.pid}/children").read_text())
    assert "warning" not in stop(recorder)
    assert crowd.is_as_found() and crowd.is_as_found(child)
    assert tree(furrow, trace).startswith("plug_work;plug_work;shape_early_call;")


def test_a_library_that_comes_later_is_patched_among_busy_threads(furrow):
    crowd = Crowd(furrow, 3, plug_in(furrow))
    trace, recorder = crowd.start_recording("--call=*@libplug")
    crowd.tell("open")
    stop(recorder)
    assert calls(furrow, trace)["plug_work"] == 2


def test_the_end_of_the_process_ends_the_recording(furrow):
    crowd = Crowd(furrow, 0)
    trace, recorder = crowd.start_recording("--call=shape_loop")
    crowd.tell("shapes")
    crowd.process.stdin.close()
    assert recorder.wait(20) == 0 and "the process has ended" in recorder.stderr.read()
    assert calls(furrow, trace) == {"shape_loop": 1}


def test_the_code_is_restored_if_the_command_is_killed(furrow):
    crowd = Crowd(furrow, 2)
    _, recorder = crowd.start_recording("--call=shape_*")
    recorder.kill()
    assert "kept" in recorder.stderr.read()
    assert crowd.is_as_found()
    crowd.tell()


@pytest.mark.parametrize("env", [{}, {"FURROW_ATTACH": "0"}], ids=["listening", "without a listener"])
def test_the_tracepoints_of_one_process(furrow, env):
    chosen, other = furrow.serve(env=env), furrow.serve()
    trace = furrow.fresh("trace")
    recorder = furrow.spawn(
        furrow.command, "record", "-o", trace, "--pid", chosen.pid, stderr=subprocess.PIPE
    )
    assert "recording process" in recorder.stderr.readline()
    chosen("emit=50")
    other("emit=70")
    stop(recorder)
    assert list(furrow.sequences(trace).values()) == [counted(50)]
    assert ("libfurrow-hooks" in Path(f"/proc/{chosen.pid}/maps").read_text()) == bool(env)
    eventually(lambda: "recordings" not in Path(f"/proc/{chosen.pid}/maps").read_text())


def test_a_duration_ends_a_command(furrow):
    trace, result = furrow.record("sleep", 1000, options=["--duration=0.2", "--call=nanosleep"])
    assert "killed" not in result.stderr and trace.exists()
    furrow.record("sh", "-c", "exit 7", options=["--duration=1h"], status=7)


def refusal(crowd, *options):
    trace, result = crowd.record(*options, status=1)
    assert not trace.exists() and "libfurrow" not in Path(f"/proc/{crowd.pid}/maps").read_text()
    return result.stderr


def test_what_cannot_work_is_refused_before_the_process_is_touched(furrow):
    crowd = Crowd(furrow, 1)
    assert "did you mean 'hoard'?" in refusal(crowd, "--call=haord")
    assert "say what to record" in refusal(crowd)
    thread = os.listdir(f"/proc/{crowd.pid}/task")[1]
    assert f"use --pid={crowd.pid}" in furrow("record", f"--pid={thread}", "--memory", status=1).stderr
    assert "there is no process" in furrow("record", "--pid=2147483647", "--memory", status=1).stderr


def test_another_tracer_a_stop_and_another_recorder_are_named(furrow):
    crowd = Crowd(furrow, 0)
    os.kill(crowd.pid, signal.SIGSTOP)
    eventually(lambda: "State:\tT" in Path(f"/proc/{crowd.pid}/status").read_text())
    assert "it is stopped" in refusal(crowd, "--memory")
    os.kill(crowd.pid, signal.SIGCONT)
    tracer = furrow.spawn("strace", "-o", "/dev/null", "-p", crowd.pid, stderr=subprocess.PIPE)
    assert "attached" in tracer.stderr.readline()
    assert f"another tracer has it, strace (process {tracer.pid})" in refusal(crowd, "--memory")
    tracer.terminate()
    tracer.wait()
    _, recorder = crowd.start_recording("--memory")
    assert "another 'furrow record' is attached" in crowd.record("--locks", status=1)[1].stderr
    stop(recorder)


def test_a_static_program_is_named(furrow):
    process = furrow.spawn(build(furrow, "crowd.c", "-static", "-Wl,--no-fatal-warnings"), 0)
    assert process.stdout.readline()
    assert "linked statically" in furrow("record", f"--pid={process.pid}", "--memory", status=1).stderr


@needs_root
def test_a_container_is_named(furrow):
    script = f'mount -t tmpfs none "{furrow.prefix}/lib" && exec "$@"'
    crowd = Crowd(furrow, 0, wrapper=["unshare", "--mount", "sh", "-c", script, "sh"])
    assert re.search("container.*nsenter", refusal(crowd, "--memory"))


@needs_root
def test_only_root_attaches_to_another_users_process(furrow):
    # The build folder may be closed to other users.
    prefix = shutil.copytree(furrow.prefix, furrow.folder / "prefix", symlinks=True)
    roots, nobodys = Crowd(furrow, 0), Crowd(furrow, 2, wrapper=NOBODY)
    command = [prefix / "bin/furrow", "record", "--duration=100ms", "--call=shape_loop"]
    assert "only root may attach" in furrow.run(*NOBODY, *command, f"--pid={roots.pid}", status=1).stderr

    trace = furrow.fresh("trace")
    furrow.run(*command, f"--pid={nobodys.pid}", "-o", trace)
    assert calls(furrow, trace)["shape_loop"] > 0
    home = furrow.fresh("home")
    home.mkdir()
    os.chown(home, 65534, 65534)
    furrow.run(
        *NOBODY,
        *command,
        f"--pid={nobodys.pid}",
        "-o",
        home / "trace",
        env={"HOME": str(home), "FURROW_RUNDIR": f"{home}/run"},
    )
    assert calls(furrow, home / "trace")["shape_loop"] > 0 and nobodys.is_as_found()
