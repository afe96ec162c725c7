"""Contexts, filters on fields of each kind, and the state dump."""

import os
import re
import shutil

import pytest

from harness import Served, needs_root, not_sanitized

NAMESPACES = [
    name
    for name in ("cgroup", "ipc", "mnt", "net", "pid", "time", "user", "uts")
    if os.path.exists(f"/proc/self/ns/{name}")
]


def contexts_of(event):
    return dict(re.findall(r'(\w+) = "?([^", ]+)', event.split("}")[0]))


BARE = ["--no-context"]


def with_contexts(*names):
    return ("enable-event", "load:*"), ("add-context", *(f"--type={name}" for name in names))


def test_constant_contexts(furrow):
    wanted = {
        "procname": "load",
        "vuid": os.getuid(),
        "veuid": os.getuid(),
        "vsuid": os.getuid(),
        "vgid": os.getgid(),
        "vegid": os.getgid(),
        "vsgid": os.getgid(),
    }
    wanted |= {f"{name}_ns": os.stat(f"/proc/self/ns/{name}").st_ino for name in NAMESPACES}
    with furrow.session(*with_contexts(*wanted), create=BARE) as trace:
        furrow.run(furrow.load, "emit=2")
    assert [contexts_of(event) for event in furrow.events(trace)] == [
        {name: str(value) for name, value in wanted.items()}
    ] * 2


def test_ip_is_the_call_site_and_threads_differ(furrow):
    program = furrow.build("load.c", "-no-pie")
    trace, _ = furrow.record(
        program, "pin", "mark", "each=1", "threads=1", options=["-t", "ip,pthread_id,cpu_id"]
    )
    lines = [line for line in furrow.lines(trace) if "load:" in line]
    first, second = (dict(re.findall(r"(\w+) = (\d+)", line)) for line in lines)
    assert furrow.run("addr2line", "-f", "-e", program, hex(int(first["ip"]))).stdout.split()[0] == "mark"
    assert first["pthread_id"] != second["pthread_id"]
    assert len(set(re.findall(r"cpu_id = (\d+)", lines[0]))) == 1 and lines[0].count("cpu_id") == 2


# A sanitizer intercepts prctl(), which the runtime then does not see.
@not_sanitized
def test_events_follow_a_new_name(furrow):
    program = furrow.serve()
    with furrow.session(*with_contexts("vpid", "vtid", "procname")) as first:
        program("mark", "mark", "rename=1", "mark", "fork", "mark", "rename=0")
    with furrow.session(*with_contexts("procname")) as second:
        program("mark", "mark")
    names = [contexts_of(event)["procname"] for event in furrow.events(first) + furrow.events(second)]
    assert names == ["load"] * 2 + ["renamed"] * 2 + ["../a/b"] * 2


@needs_root
@not_sanitized
def test_the_fork_helper_follows_setuid(furrow):
    with furrow.session(*with_contexts("vuid", "vgid"), create=BARE) as trace:
        furrow.run(
            furrow.load, "mark", "mark", "user=54321", "mark", env={"LD_PRELOAD": "liblttng-ust-fork.so"}
        )
    assert [set(contexts_of(event).values()) for event in furrow.events(trace)] == [{"0"}, {"0"}, {"54321"}]


def test_software_counters(furrow):
    names = ["perf:thread:page-fault", "perf:thread:task-clock", "perf:thread:cs"]
    with furrow.session(*with_contexts(*names), create=BARE) as trace:
        furrow.run(furrow.load, "mark", "touch=300", "sleep=1", "mark")
    before, after = map(contexts_of, furrow.events(trace))
    faults, time, switches = (int(after[name]) - int(before[name]) for name in before)
    assert list(before) == ["perf_thread_page_fault", "perf_thread_task_clock", "perf_thread_cs"]
    # AddressSanitizer touches a page of its own for each.
    assert 300 <= faults < 900 and time > 0 and switches > 0


def test_a_counter_that_needs_opening_leaves_no_descriptor(furrow):
    result = furrow("record", "-t", "perf:thread:migrations", furrow.load, "mark", "descriptors", status=None)
    if "cannot open the counter" in result.stderr:
        pytest.skip("needs perf_event_open")
    assert result.stdout == "0\n" and "perf_thread_migrations = " in furrow("view").stdout


@pytest.mark.parametrize("trace_format", ["ctf-1.8", "ctf-2"])
def test_the_programs_own_contexts_change_type(furrow, trace_format):
    program = furrow.build("own_contexts.c", package="furrow")
    options = [
        "-e",
        "own:turn",
        "--no-context",
        "-t",
        "$app.shop:user,vpid,$app.shop:other",
        "--trace-format",
        trace_format,
    ]
    trace, _ = furrow.record(program, options=options)
    text = furrow("view", trace).stdout if trace_format == "ctf-2" else "\n".join(furrow.lines(trace))
    assert re.findall(
        r'_app_shop_user_tag = \( "(\w+)".*?_app_shop_user = \{ (.*?) \}, vpid.*turn = (\d)', text
    ) == [
        ("_int64", "-1", "0"),
        ("_uint64", "2", "1"),
        ("_double", "0.5", "2"),
        ("_string", '"ada"', "3"),
        ("_none", "{ }", "4"),
        ("_none", "{ }", "5"),
    ]


@pytest.mark.parametrize(
    "expression, turns", [("$app.shop:user > 0", [1, 2]), ('$app.shop:user == "a*"', [3])]
)
def test_filters_on_the_programs_own_contexts(furrow, expression, turns):
    trace, _ = furrow.record(
        furrow.build("own_contexts.c", package="furrow"), options=["-e", "own:turn", "-f", expression]
    )
    assert [int(re.search(r"turn = (\d)", event)[1]) for event in furrow.events(trace)] == turns


def test_filters_on_each_kind_of_field(furrow):
    kinds = furrow.build("kinds.c", "kinds_provider.c")
    types = furrow.build("native_types.cpp", "-std=c++17", package="furrow")
    for program, expression in (
        (kinds, "narrow == 4"),
        (kinds, "port == -10"),
        (kinds, "single == 2.5"),
        (kinds, "size == 10"),
        (kinds, "hidden == 11"),
        (kinds, "fixed[1] == 32"),
        (kinds, "varying[1] == 0x20"),
        (kinds, "_piece_length == 2"),
        (kinds, 'head == "hel"'),
        (kinds, 'piece == "he"'),
        (kinds, 'whole == "h*o"'),
        (kinds, 'sum > 0 && $ctx.procname == "kinds" && $ctx.cpu_id >= 0'),
        (types, "label.at.y == 2.5 && label.colour == 5 && shared == 4"),
        (types, 'part == "wne" && cut == "a"'),
        (types, "numbers[1] == -2 && pair[0] < 1"),
    ):
        for wanted, text in ((1, expression), (0, f"!({expression})")):
            assert len(furrow.events(furrow.record(program, options=["-f", text])[0])) == wanted, text
    assert not furrow.events(furrow.record(kinds, options=["-f", "varying[2] == 3 || whole == whole"])[0])


def dumps(furrow, trace):
    return [line.split("lttng_ust_statedump:")[1] for line in furrow.lines(trace) if "statedump" in line]


def test_the_state_dump_of_a_program_that_ends_at_once(furrow):
    program = furrow.build("load.c", "-no-pie", "-Wl,--build-id=0x0a0b0c0d")
    trace, _ = furrow.record(program, "exit=0")
    dump = dumps(furrow, trace)
    assert dump[0].startswith("start:") and 'procname = "load"' in dump[1] and dump[-1].startswith("end:")
    own = next(index for index, line in enumerate(dump) if f'path = "{program}"' in line)
    assert (
        "baddr = 0x400000," in dump[own] and "is_pic = 0, has_build_id = 1, has_debug_link = 0" in dump[own]
    )
    assert "build_id = [ [0] = 0xA, [1] = 0xB, [2] = 0xC, [3] = 0xD ]" in dump[own + 1]
    assert sum("/libc.so" in line and "is_pic = 1" in line for line in dump) == 1


def test_the_state_dump_on_attach_and_on_request(furrow):
    copy = shutil.copy(furrow.build("load.c", "-Wl,--build-id=0x0102"), furrow.folder / "copy")
    furrow.run("objcopy", "--only-keep-debug", copy, "copy.debug")
    furrow.run("objcopy", "--add-gnu-debuglink=copy.debug", copy)
    program = Served(furrow.spawn(copy, "serve"))
    base = int(
        next(line for line in open(f"/proc/{program.pid}/maps") if str(copy) in line).split("-")[0], 16
    )
    rules = ("enable-event", "lttng_ust_statedump:*"), ("add-context", "-t", "procname")
    with furrow.session(*rules) as first:
        with furrow.session(*rules) as second:
            os.unlink(copy)
            furrow("regenerate", "statedump")
    text = "\n".join(dumps(furrow, second))
    assert sum(line.startswith("start:") for line in dumps(furrow, first)) == 1
    assert len(re.findall(rf'baddr = 0x{base:X}, memsz = \d+, path = "{copy}"', text)) == 2
    assert text.count("[ [0] = 0x1, [1] = 0x2 ]") == 2 and text.count('filename = "copy.debug"') == 1
    assert set(re.findall(r'procname = "(.*?)"', text)) == {"copy"}
