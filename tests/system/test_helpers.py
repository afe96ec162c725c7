"""Programs that have no tracepoints, traced through preloaded helpers."""

import os
import re
import shutil

import pytest

from harness import needs_root, not_sanitized

BARE = ["--no-context"]


def unaware(furrow, *flags):
    return furrow.build("unaware.c", *flags, package=None)


def address(printed):
    return "0x" + printed[2:].upper()


def test_functions(furrow):
    program = unaware(furrow, "-finstrument-functions")
    trace, result = furrow.record(program, "calls", options=[*BARE, "--functions"])
    descend = address(result.stdout.split()[0])
    calls = [
        re.match(r"lttng_ust_cyg_profile:func_(\w+): { addr = (\w+), call_site = 0x", event).groups()
        for event in furrow.events(trace)
    ]
    assert calls[1:-1] == [("entry", descend)] * 3 + [("exit", descend)] * 3 and calls[0][1] == calls[-1][1]
    assert "warning" not in result.stderr

    trace, result = furrow.record(program, "calls", options=[*BARE, "-e", "*:none", "--functions=fast"])
    entry = f"lttng_ust_cyg_profile_fast:func_entry: {{ addr = {address(result.stdout.split()[0])} }}"
    assert furrow.events(trace)[1:] == [entry] * 3 + ["lttng_ust_cyg_profile_fast:func_exit: { }"] * 4
    assert any(f'path = "{program}"' in line for line in furrow.lines(trace))


def test_code_that_is_not_instrumented_gets_advice(furrow):
    result = furrow("record", "--functions", unaware(furrow), "calls")
    assert "compile the code with -finstrument-functions" in result.stderr
    assert "not one of fast" in furrow("record", "--functions=slow", "true", status=2).stderr


@not_sanitized
def test_locks_with_their_call_sites(furrow):
    program = unaware(furrow, "-no-pie", "-O0")
    with furrow.session(
        ("enable-event", "lttng_ust_pthread:*"), ("add-context", "-t", "ip"), create=BARE
    ) as trace:
        preload = "liblttng-ust-fd.so liblttng-ust-fork.so liblttng-ust-pthread-wrapper.so"
        result = furrow.run(program, "locks", env={"LD_PRELOAD": preload})
    mutex, busy, late = result.stdout.split()
    found = [
        re.match(
            rf".*mutex_(\w+): {{ ip = (\d+) }}, {{ mutex = {address(mutex)}(?:, status = (\d+))?", event
        ).groups()
        for event in furrow.events(trace)
    ]
    assert [(name, status) for name, _, status in found] == [
        ("lock_req", None),
        ("lock_acq", "0"),
        ("trylock", busy),
        ("lock_req", None),
        ("lock_acq", late),
        ("unlock", "0"),
    ]
    assert {
        furrow.run("addr2line", "-f", "-e", program, hex(int(ip))).stdout.split()[0] for _, ip, _ in found
    } == {"lock"}
    assert result.stderr == ""


def test_both_roctx_libraries_share_their_ranges(furrow):
    trace, result = furrow.record(unaware(furrow), "roctx", options=[*BARE, "--roctx"])
    *levels, thread = result.stdout.split()
    assert levels == ["0", "1", "-1", "1"] and thread != "0"
    assert furrow.events(trace) == [
        'roctx:mark: { message = "(null)" }',
        'roctx:range_push: { message = "outer", level = 0 }',
        'roctx:range_push: { message = "inner", level = 1 }',
        'roctx:range_start: { message = "copy", id = 0x1 }',
        "roctx:range_stop: { id = 0x1 }",
        "roctx:range_pop: { level = 1 }",
        f"roctx:get_thread_id: {{ roctx_tid = 0x{thread} }}",
    ]


@not_sanitized
def test_everyday_programs_behave_the_same(furrow):
    script = """seq 5000 | sort -rn | head -1
        python3 -c 'import threading; threading.Thread(target=print).start()'
        echo 'int main(){}' | gcc -fsanitize=address -x c - -o made && ./made; echo $?"""
    helpers = ["--functions", "--locks", "--roctx", "--memory", "--libraries"]
    _, result = furrow.record("sh", "-c", script, options=helpers)
    assert result.stdout == "5000\n\n0\n"
    assert all(line.startswith("furrow: ") for line in result.stderr.splitlines())


@not_sanitized
def test_a_static_program_runs_with_a_warning(furrow):
    program = unaware(furrow, "-static", "-DSTATIC")
    script = furrow.folder / "script"
    script.write_text(f"#! {program} locks\n")
    script.chmod(0o755)
    for command in ([program, "locks"], [script]):
        _, result = furrow.record(*command, options=["--locks"])
        assert result.stdout and result.stderr.count("warning") == 1
        assert f"--locks has no effect on {program}, which is linked statically" in result.stderr


@needs_root
@not_sanitized
def test_a_set_uid_program_runs_with_a_warning(furrow):
    if os.statvfs(furrow.folder).f_flag & os.ST_NOSUID:
        pytest.skip("needs a folder that honours set-uid")
    program = shutil.copy(unaware(furrow), furrow.folder)
    os.chown(program, 54321, -1)
    os.chmod(program, 0o4755)
    _, result = furrow.record(program, "locks", options=["--locks"])
    assert result.stdout and "is set-uid" in result.stderr and "ld.so" not in result.stderr
