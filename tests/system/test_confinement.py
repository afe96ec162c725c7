"""Programs that give up privileges, enter sandboxes, share memory with children, or live under limits."""

import json
import re
import shutil

import pytest

import test_binaries
from faults import WITHOUT_RSEQ
from harness import counted, eventually, needs_root, not_sanitized

pytestmark = not_sanitized
LOAD = ["-e", "load:*"]
NOBODY = 65534
CAP_SETGID = 6
# What a program needs that only computes, writes and ends.
BAREST = "read,write,exit,exit_group,brk"
EVENT_CALLS = "futex,getpid,gettid,mmap,munmap,mremap,mprotect,madvise,kill,membarrier".split(",")


@pytest.fixture(params=["built with Furrow", "built with LTTng", "static"])
def program(request, furrow):
    """In the second kind libc comes before Furrow's library in the loader's search."""
    if request.param == "built with Furrow":
        return furrow.build("confining.c", "-lseccomp")
    if request.param == "static":
        return furrow.build("confining.c", "-static", "-lseccomp")
    return test_binaries.build(furrow, "confining.c", "-lseccomp", "-Wl,-z,now", *test_binaries.LIBRARIES)


@pytest.fixture
def native(furrow):
    return furrow.build("confining.c", "-lseccomp")


def go_on(child):
    child.stdin.write("\n")
    child.stdin.flush()


def paused(furrow, *command):
    child = furrow.spawn(*command)
    assert child.stdout.readline() == "0\n"
    return child


@needs_root
@pytest.mark.parametrize(
    "steps",
    [
        ["keepcaps", f"user={NOBODY}", f"capabilities={1 << CAP_SETGID}", f"group={NOBODY}"],
        ["capabilities=0"],
        ["unbound=1"],
        [f"raw-user={NOBODY}"],
        ["kill=reboot"],
        ["group-thread", "capabilities=0", "post", "join-thread"],
        ["fork", "keepcaps", f"user={NOBODY}", "capabilities=0"],
    ],
)
def test_the_listener_keeps_nothing_that_the_program_gives_up(furrow, program, steps):
    threads = furrow.run(program, *steps, "threads").stdout.splitlines()
    assert len(threads) == 2 and threads[0] == threads[1]


@needs_root
@pytest.mark.parametrize("steps", ["unshare", "unshare-by-name", "setns", "fork unshare", "fork setns"])
def test_a_program_can_change_namespaces_and_is_still_reached(furrow, program, steps, request):
    if steps == "unshare-by-name" and request.node.callspec.params["program"] == "static":
        pytest.skip("a static program cannot look up its own functions")
    child = paused(furrow, program, *steps.split(), "pause", "emit=5")
    with furrow.session() as trace:
        go_on(child)
        assert child.wait() == 0
    # In a new user namespace it has no id, and so can make no buffers.
    if "setns" in steps:
        assert furrow.sequences(trace) == {0: counted(5)}


@needs_root
@pytest.mark.parametrize(
    "steps",
    [
        "unshare-pids",
        "unshare-pids group=0",
        f"no-processes user={NOBODY}",
        "sandboxed-thread=futex,pause,brk fork",
    ],
)
def test_a_program_that_could_start_no_thread_is_still_reached(furrow, native, steps):
    furrow.run_directory.mkdir(exist_ok=True)
    child = paused(furrow, native, *steps.split(), "pause", "emit=5")
    with furrow.session() as trace:
        go_on(child)
        assert child.wait() == 0
    assert furrow.sequences(trace) == {0: counted(5)}


@needs_root
def test_a_program_that_has_lost_its_listener_is_named(furrow, native):
    child = paused(furrow, native, "unshare-pids", "capabilities=0", "pause")
    furrow("create", "s", "-o", "out")
    furrow("enable-event", "load:*")
    assert f"process {child.pid} " in furrow("start").stderr


def test_a_handler_can_change_ids_during_a_fork(furrow, native):
    furrow.run("timeout", "20", native, "signalled-forks=500")


def test_a_provider_loaded_under_a_refusing_filter_costs_no_session(furrow, native):
    source = '#include <furrow/trace.h>\nvoid f(void) { FURROW_EVENT("late:event"); }'
    furrow.run("gcc", "-shared", "-fPIC", "-o", "late.so", "-xc", "-", "-lfurrow", input=source)
    only = f"only={BAREST},openat,read,pread64,fstat,newfstatat,mmap,mprotect,munmap,close,futex,getcwd"
    trace, _ = furrow.record(native, only, "emit=5", "load=./late.so", "emit=5", options=LOAD)
    assert furrow.sequences(trace) == {0: counted(10)}


@pytest.mark.parametrize("by_context", [0, 1])
def test_allocations_are_recorded_after_a_handler_has_left_one(furrow, native, by_context):
    trace, _ = furrow.record(native, f"leave-allocator={by_context}", options=["--memory"])
    assert sum("size = 12345" in line for line in furrow.lines(trace)) == 1


@pytest.mark.parametrize("step", ["kill=getpeername", "constant-filter"])
def test_the_helper_for_profiles_heeds_a_filter_however_that_is_installed(furrow, native, step):
    command = [furrow.command, "record", "-o", "trace", "--profile", native]
    child = paused(furrow, *command, step, "pause")
    # A wait that is long enough to be named.
    furrow.run("sleep", "0.05")
    go_on(child)
    assert child.wait() == 0


def test_a_library_that_is_merely_preloaded_starts_no_thread(furrow):
    env = {"LD_PRELOAD": str(furrow.prefix / "lib/libfurrow.so.1")}
    assert len(furrow.run("ls", "/proc/self/task", env=env).stdout.split()) == 1


def test_an_idle_library_calls_nothing_but_futex(furrow, native):
    child = paused(furrow, "strace", "-f", "-o", "calls", native, "pause", "pause")
    go_on(child)
    child.stdout.readline()
    # Past the timeout of its wait.
    furrow.run("sleep", "10.5")
    go_on(child)
    assert child.wait() == 0
    lines = (furrow.folder / "calls").read_text().splitlines()
    named = next(index for index, line in enumerate(lines) if "furrow-listener" in line)
    thread = lines[named].split()[0]
    calls = [match[1] for line in lines[named:][1:] if (match := re.match(rf"{thread} +(\w+)\(", line))]
    assert len(calls) >= 2 and set(calls) == {"futex"}


def test_a_deleted_doorbell_hides_no_program(furrow, native):
    child = paused(furrow, native, "pause", "emit=3")
    shutil.rmtree(furrow.run_directory)
    with furrow.session() as trace:
        go_on(child)
        assert child.wait() == 0
    assert furrow.sequences(trace) == {0: counted(3)}


def test_a_sandboxed_program_survives_a_later_session_and_is_named(furrow, program):
    child = paused(furrow, program, f"allow={BAREST},futex", "pause", "emit=3")
    furrow("create", "s", "-o", "out")
    furrow("enable-event", "load:*")
    assert f"process {child.pid} ({program.name}, sandboxed)" in furrow("start").stderr
    assert "seccomp filter" in furrow("doctor", "--pid", child.pid, status=1).stdout
    go_on(child)
    assert child.wait() == 0


@pytest.mark.parametrize("steps", ["kill=reboot", "kill=futex_waitv,close_range exec"])
def test_a_filter_that_allows_enough_leaves_the_program_in_reach(furrow, native, steps):
    child = paused(furrow, native, *steps.split(), "pause", "emit=3")
    with furrow.session() as trace:
        go_on(child)
        assert child.wait() == 0
    assert furrow.sequences(trace) == {0: counted(3)}


WORK = ["emit=20000", "cpu=1", "emit=20000", "tell-thread=100", "join-thread", "long", "emit=100"]
DONE = {0: counted(40100), 2: counted(100)}


@pytest.mark.parametrize(
    "options", [[], ["--memory", "--locks", "-t", "procname,vuid,pid_ns"]], ids=["plain", "helpers"]
)
def test_the_barest_sandbox_costs_no_event(furrow, program, options):
    # The rest is what the program itself needs to move, and libc to end and join a thread.
    allowed = f"allow={BAREST},sched_setaffinity,futex,rt_sigprocmask,madvise"
    trace, _ = furrow.record(program, "cpu=0", "start-thread", allowed, *WORK, options=[*LOAD, *options])
    assert furrow.sequences(trace) == DONE


@pytest.mark.parametrize("action", ["kill", "refuse"])
def test_each_call_can_be_forbidden(furrow, native, action):
    for call in EVENT_CALLS:
        # libc needs these two for a thread.
        work = [
            step
            for step in ["start-thread", "|", *WORK]
            if "thread" not in step or call not in ("futex", "madvise")
        ]
        steps = [f"{action}={call}" if step == "|" else step for step in work]
        trace, _ = furrow.record(native, "cpu=0", *steps, options=LOAD)
        assert furrow.sequences(trace)[0] == DONE[0], call


@pytest.mark.parametrize("call", ["mremap", "madvise", "membarrier", "close_range"])
def test_an_inherited_filter_can_refuse_a_call(furrow, native, call):
    trace, _ = furrow.record(native, f"refuse={call}", "exec", "cpu=0", "start-thread", *WORK, options=LOAD)
    assert furrow.sequences(trace) == DONE


def test_strict_mode_has_no_clock_so_its_events_are_counted(furrow, native):
    trace, result = furrow.record(native, "emit=2", "strict", "emit=3", "exit-thread", options=LOAD)
    assert (furrow.sequences(trace), furrow.discarded(trace)) == ({0: counted(2)}, 3)
    assert "strict mode" in result.stderr


@pytest.mark.parametrize("how", ["vfork", "clone", "clone-vfork"])
@pytest.mark.parametrize("contexts", [[], ["--no-context"]], ids=["contexts", "bare"])
def test_a_child_that_shares_memory_has_its_own_events_and_ids(furrow, program, how, contexts):
    steps = ["start-thread", "tell-thread=30000", f"{how}=20000", "mark", "emit=10", "join-thread"]
    trace, _ = furrow.record(program, *steps, options=[*LOAD, "--lossless", *contexts])
    assert furrow.sequences(trace) == {
        0: counted(10 if how == "vfork" else 20010),
        1: counted(20000),
        2: counted(30000),
    }
    marks = re.findall(r"vpid = (\d+), vtid = (\d+) }, { value = (\d+)", "\n".join(furrow.lines(trace)))
    assert contexts or (len(set(marks)) == 2 and all(len(set(ids)) == 1 for ids in marks))


@pytest.mark.parametrize("lanes", [{}, WITHOUT_RSEQ], ids=["cpu", "spare"])
@pytest.mark.parametrize("how", ["jumps=100", "kill=kill exits=100"])
def test_an_event_that_is_left_for_good_holds_no_lane(furrow, native, how, lanes):
    trace, _ = furrow.record(
        native, *how.split(), "long", "emit=50", options=["-e", "load:*,trap:*"], env=lanes
    )
    assert (furrow.sequences(trace), furrow.discarded(trace)) == ({0: counted(50)}, 0)


def test_address_space_follows_the_lanes_in_use(furrow, native):
    _, result = furrow.record(native, "cpu=0", "size", "emit=1", "size", options=LOAD)
    idle, writing = map(int, result.stdout.split())
    assert idle < 16 << 10 and 16 << 10 <= writing - idle < 18 << 10


def test_the_recorder_fits_a_small_address_space_too(furrow, native):
    furrow.run(
        "prlimit", f"--as={300 << 20}", furrow.command, "record", "-o", "out", *LOAD, "--", native, "emit=9"
    )
    assert furrow.sequences(furrow.folder / "out") == {0: counted(9)}


def test_events_without_address_space_are_counted(furrow, native):
    trace, result = furrow.record("prlimit", f"--as={12 << 20}", native, "emit=9", options=LOAD)
    assert furrow.discarded(trace) == 9 and "ulimit -v" in result.stderr


@pytest.mark.parametrize("before", ["emit=0", "emit=1"])
def test_mlockall_locks_the_program_and_not_the_buffers(furrow, program, before):
    steps = ["cpu=0", before, "lock=8", "emit=1000", "cpu=1", "long", "emit=10", "locked"]
    trace, result = furrow.record(program, *steps, options=LOAD)
    assert len(furrow.sequences(trace)[0]) == 1010 + int(before[-1])
    assert 2 << 10 < int(result.stdout) <= 8 << 10


@pytest.mark.parametrize("limit", [20 << 10, 100 << 20])
def test_a_limit_on_file_sizes_loses_nothing_in_silence(furrow, native, limit):
    with furrow.session(
        ("enable-channel", "own", "--buffers-pid"), ("enable-event", "-c", "own", "load:*")
    ) as trace:
        child = paused(furrow, "prlimit", f"--fsize={limit}", native, "emit=100", "pause", "long", "emit=100")
        eventually(lambda: max(file.stat().st_size for file in furrow.run_directory.rglob("pid-*.0")) > limit)
        furrow.run("sleep", "0.05")
        go_on(child)
        assert child.wait() == 0
    kept = furrow.sequences(trace)[0]
    assert kept[-100:] == counted(100, 100) and len(kept) + furrow.discarded(trace) == 200


def test_the_recorder_fits_a_limit_on_file_sizes(furrow, native):
    furrow.run(
        "prlimit",
        f"--fsize={4 << 20}",
        furrow.command,
        "record",
        "-o",
        "out",
        *LOAD,
        "--",
        native,
        "emit=9",
        "cpu=1",
        "long",
        "emit=9",
    )
    assert furrow.sequences(furrow.folder / "out") == {0: counted(18)}


def test_leak_sanitizer_has_nothing_to_say_in_a_child(furrow):
    program = furrow.build("confining.c", "-lseccomp", "-fsanitize=address")
    assert furrow.run(program, "fork", "emit=1").stderr == ""


def test_what_a_child_of_vfork_allocates_is_its_parents(furrow):
    source = """#include <stdlib.h>
        #include <unistd.h>
        void* volatile block;
        int main(void) { if (vfork() == 0) block = malloc(7020), _exit(0); free(block); }"""
    furrow.run("gcc", "-o", "program", "-xc", "-", input=source)
    trace, _ = furrow.record("./program", options=["--memory"])
    memory = json.loads(furrow("report", "memory", "--json", trace).stdout)
    assert (memory["allocations"], memory["unknown_frees"], memory["leaks"]) == (1, 0, [])
