"""`furrow report` and `furrow view --debug-info` on real programs, with their symbols."""

import csv
import re
import shutil

import pytest

from harness import ONE_CPU, PROGRAMS, not_sanitized
from made_traces import parse
from scripted_traces import by_name, pick, report, stacks

pytestmark = not_sanitized

SOURCE = (PROGRAMS / "analysed.cpp").read_text().splitlines()
LINES = {line.split()[-1]: number for number, line in enumerate(SOURCE, 1) if "// MARK" in line}
STOCK = [
    ("shop::reserve(unsigned long)", LINES["inner"]),
    ("shop::stock(int)", LINES["outer"]),
    ("main", LINES["main"]),
]


def build(furrow, *flags, compiler="g++"):
    return furrow.build("analysed.cpp", *flags, compiler=compiler, package=None)


def leak_of(memory, size):
    return next(leak for leak in memory["leaks"] if leak["bytes"] == size)


def places(leak):
    return [pick(frame, "function", "line") for frame in leak["stack"][:3]]


@pytest.mark.parametrize(
    "compiler, flags", [("g++", ["-O0"]), ("g++", ["-no-pie", "-gdwarf-4", "-gz"]), ("clang++", [])]
)
def test_leaks_start_at_the_users_line(furrow, compiler, flags):
    trace, result = furrow.record(build(furrow, *flags, compiler=compiler), "leak", options=["--memory"])
    assert "next: furrow report" in result.stderr
    memory = report(furrow, "memory", trace)
    assert places(leak_of(memory, 1001)) == STOCK
    assert pick(leak_of(memory, 1001)["stack"][0], "file", "inlined") == (
        str(PROGRAMS / "analysed.cpp"),
        True,
    )
    vector = leak_of(memory, 8000)
    assert places(vector)[0] == ("shop::stock(int)", LINES["vector"])
    assert vector["library_frames"][0]["function"].startswith("operator new")
    assert [leak["bytes"] for leak in memory["leaks"] if not leak["kept_by_runtime"]] == [1001, 8000, 24]
    assert re.search(
        rf"7.8 KiB +1 +shop::stock\(int\) +analysed.cpp:{LINES['vector']} ", furrow("report").stdout
    )


def test_plug_ins_that_replace_each_other(furrow):
    plug_ins = [
        furrow.build(
            "leaking_plug_in.c",
            "-shared",
            "-fPIC",
            f"-DNAME={name}",
            f"-DSIZE={size}",
            package=None,
            name=f"{name}.so",
        )
        for name, size in (("first", 1111), ("other", 2222))
    ]
    trace, _ = furrow.record(build(furrow, "-O0"), "load", *plug_ins, options=["--memory"])
    memory = report(furrow, "memory", trace)
    assert [places(leak_of(memory, size))[0] for size in (1111, 2222)] == [("first", 6), ("other", 6)]


def test_debug_files_stale_binaries_and_sysroots(furrow):
    original, program = build(furrow, "-O0"), furrow.folder / "shop"
    debug_file = furrow.folder / "shop.debug"
    furrow.run("objcopy", "--only-keep-debug", original, debug_file)
    furrow.run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", original, program)
    build_id = re.findall(r"Build ID: (\w+)", furrow.run("readelf", "-n", program).stdout)[0]
    trace, _ = furrow.record(program, "leak", options=["--memory"])

    def look(*options):
        memory = report(furrow, "memory", trace, *options)
        return places(leak_of(memory, 1001)), [problem["kind"] for problem in memory["binary_problems"]]

    def move(source, target):
        target.parent.mkdir(parents=True)
        return shutil.move(source, target)

    assert look() == (STOCK, [])
    root = furrow.folder / "root"
    debug_file = move(debug_file, root / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    assert look()[1] == ["stripped"]
    assert look("--symbols", debug_file) == look("--symbols", root / "usr/lib/debug") == (STOCK, [])
    (furrow.folder / "listing").write_text(furrow.run("nm", original).stdout)
    assert look("--symbols=listing")[0][0] == ("shop::stock(int)", None)

    move(program, root / program.relative_to("/"))
    frames, problems = look()
    assert re.fullmatch(r"shop\+0x\w+", frames[0][0]) and problems == ["missing"]
    assert "--sysroot" in furrow("report", trace).stdout
    shutil.copy(build(furrow, "-O0", "-finstrument-functions"), program)
    assert look() == (frames, ["stale"])
    assert build_id in furrow("report", trace).stdout
    assert look("--sysroot", root) == look("--symbols", original) == (STOCK, [])


@pytest.mark.parametrize("compiler, level", [("g++", "-O0"), ("g++", "-O2"), ("clang++", "-O1")])
def test_longjmp_exceptions_recursion_and_fork(furrow, compiler, level):
    trace, _ = furrow.record(
        build(furrow, level, "-finstrument-functions", compiler=compiler), "calls", options=["--functions"]
    )
    profile = report(furrow, "functions", trace)
    assert {stack: node["calls"] for stack, node in stacks(profile).items() if "fibonacci" not in stack} == {
        "main": 1,
        "main;escape": 1,
        "main;escape;middle": 4,
        "main;escape;middle;jumper": 3,
        "main;escape;jumper": 3,
        "main;escape;middle;thrower": 1,
        "main;escape;leaf": 1,
        "main;spawn": 1,
        "main;spawn;in_child": 1,
        "main;leaf": 1,
    }
    rows = by_name(profile["functions"])
    assert rows["fibonacci"]["calls"] == 177 and rows["fibonacci"]["total_ns"] == rows["fibonacci"]["self_ns"]
    assert sum(row["self_ns"] for row in rows.values()) == rows["main"]["total_ns"]


def test_a_lock_has_its_name_and_line_in_reports_and_listings(furrow):
    trace, _ = furrow.record(build(furrow), "lock", options=["--locks"])
    lock = by_name(report(furrow, "locks", trace)["locks"])["ledger"]
    assert pick(lock["sites"][0], "function", "line", "acquisitions") == ("guard", LINES["lock"], 1)

    view = "view", "--debug-info", "-e", "*lock_req", trace
    fields = parse(furrow(*view, "--format=jsonl").stdout)[-1]["context"]["debug_info"]
    assert fields["src"] == f"analysed.cpp:{LINES['lock']}" and "std::mutex::lock() at " in fields["inlined"]
    assert re.fullmatch(r"analysed\+0x\w+ guard\+0x\w+", f"{fields['bin']} {fields['func']}")
    row = list(csv.DictReader(furrow(*view, "--format=csv").stdout.splitlines()))[-1]
    assert {name: row[f"context.debug_info.{name}"] for name in fields} == fields


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_locks_have_the_users_line_and_sleeping_on_a_condition_is_not_holding(furrow, level):
    trace, _ = furrow.record(furrow.build("waiting.cpp", level, package=None), options=["--locks"])
    profile = report(furrow, "locks", trace)
    lock = by_name(profile["locks"])["queue_lock"]
    assert profile["end_ns"] - profile["begin_ns"] - lock["hold_ns"] >= 200e6
    assert {site["function"] for site in lock["sites"]} == {"nap", "sleep_for_ever", "main"}


def test_a_stripped_program_of_the_system_has_no_start_up_frames_and_says_what_to_install(furrow):
    trace, _ = furrow.record("/usr/bin/ls", "-l", "/", options=["--memory"])
    text = furrow("report", "memory", trace).stdout
    assert re.search(r"ls\+0x\w+", text) and "__libc_start" not in text
    assert len(re.findall("debian-debug.*'find-dbgsym-packages /usr/bin/ls[ '].*debian-goodies", text)) == 1


def test_named_allocators_are_set_apart(furrow):
    trace, _ = furrow.record(build(furrow, "-O0"), "leak", options=["--memory"])
    for patterns, first in [
        (["shop::res"], 0),
        (["shop::reserve"], 1),
        (["shop::reserve(unsigned long)"], 1),
        (["*::reserve", "shop::st*"], 2),
    ]:
        options = [f"--allocator={pattern}" for pattern in patterns]
        memory = report(furrow, "memory", trace, *options)
        # All that one call of an allocator has left is one leak.
        assert places(leak_of(memory, 1001 if first < 2 else 9025))[0] == STOCK[first]
        assert [pick(site, "function", "line") for site in memory["sites"] if site["bytes"] >= 1001].count(
            STOCK[first]
        ) == 1
        folded = furrow("export", "--to=folded", "--weight=leaked", "-o-", *options, trace).stdout
        if first < 2:
            assert f";{STOCK[first][0]} 1001\n" in folded
        else:
            assert "shop::" not in folded
    assert "--to folded" in furrow("export", "--to=chrome", "-o-", "--allocator=f", trace, status=2).stderr


@pytest.mark.parametrize(
    "command, wrapper",
    [(["/usr/bin/perl", "-e1"], "Perl_safesysmalloc"), (["/bin/bash", "-c", ":"], "xmalloc")],
)
def test_common_wrappers_of_the_allocator_are_set_apart(furrow, command, wrapper):
    memory = report(furrow, "memory", furrow.record(*command, options=["--memory", "--lossless"])[0])
    assert wrapper not in [site["function"] for site in memory["sites"]]
    set_apart = [frame for group in memory["peak_holders"] for frame in group["library_frames"]]
    assert wrapper in [frame["function"] for frame in set_apart]


def test_the_systems_libraries_are_its_programs_own_code(furrow):
    def first_binary(python):
        leaking = "import ctypes; ctypes.CDLL(None).malloc(9_999_999)"
        trace, _ = furrow.record(python, "-ISc", leaking, options=["--memory", "--lossless"])
        return leak_of(report(furrow, "memory", trace), 9_999_999)["stack"][0]["binary"]

    assert "/libffi.so" in first_binary("/usr/bin/python3")
    copy = shutil.copy("/usr/bin/python3", furrow.folder)
    assert first_binary(copy) == copy


def test_an_allocators_mutexes_are_not_the_users(furrow):
    program = build(furrow, "-O0")
    trace, _ = furrow.record(program, "leak", options=["--locks"], env={"LD_PRELOAD": "libjemalloc.so.2"})
    assert {"jemalloc" in site["binary"] for site in report(furrow, "locks", trace)["sites"]} == {True}


def test_a_leaks_callers_are_the_users_own(furrow):
    trace, _ = furrow.record(furrow.build("waiting.cpp", "-O0", package=None), options=["--memory"])
    assert re.search(r"4 KiB +1 .*forgetful<.*\n +↑ main ", furrow("report", trace).stdout)
    assert re.search("↑ .*std::function", furrow("report", "--top=all", trace).stdout)


def test_thread_sanitizer_still_sees_the_waits_on_conditions(furrow):
    program = furrow.build("waiting.cpp", "-fsanitize=thread", package=None)
    _, result = furrow.record(program, options=["--locks"])
    assert "ThreadSanitizer" not in result.stderr


def test_names_follow_a_rename(furrow):
    program = furrow.build("waiting.cpp", "-O2", package=None)
    trace, _ = furrow.record(program, options=["--locks", "-t", "procname"])
    assert [pick(row, "process", "thread") for row in report(furrow, "events", trace)["threads"]] == [
        ("renamed", "renamed"),
        ("renamed", "sleeper"),
    ]


def test_debug_info_is_babeltraces(furrow):
    program = furrow.build("load.c", "-O0")
    source = (PROGRAMS / "load.c").read_text()
    number = source.count("\n", 0, source.index("lttng_ust_tracepoint(")) + 1
    trace, _ = furrow.record(program, "emit=3", options=["-t", "ip"])
    for option in ("--debug-info", "--debug-info-full-path"):
        ours = furrow(
            "view", option, "--clock-seconds", "--no-delta", "-e", "load:*", trace
        ).stdout.splitlines()
        assert len(ours) == 3 and f'load.c:{number}"' in ours[0]
        # babeltrace2 2.0 finds no line here.
        theirs = [line for line in furrow.lines(trace, option) if " load:" in line]
        assert [re.sub('src = ".*?"', "", line) for line in ours] == [
            re.sub('src = ".*?"', "", line) for line in theirs
        ]
    trace, result = furrow.record(program, "emit=1")
    assert "-t ip" in furrow("view", "--debug-info", trace).stderr and "next: furrow view" in result.stderr


def test_a_flight_recording_says_that_it_starts_in_mid_run(furrow):
    options = ["--flight-recorder", "--buffer-size=64K"]
    trace, _ = furrow.record(furrow.load, "emit=100000", options=options)
    assert report(furrow, "events", trace)["starts_in_mid_run"]
    for command in ("view", "-w", "/dev/null"), ("info",), ("export", "--to=chrome", "-o", "-"):
        result = furrow(*command, trace)
        said = result.stdout + result.stderr
        assert re.search("overwr(ote|itten)", said) and not re.search("discarded|lost", said), command
    assert not report(furrow, "events", furrow.record(furrow.load, "emit=10", options=options)[0])["warnings"]


def test_losses_of_a_full_buffer_are_not_taken_for_overwriting(furrow):
    trace, _ = furrow.record(furrow.load, "emit=2000000", options=["--buffer-size=4K"])
    events = report(furrow, "events", trace)
    assert events["discarded"] > 0 and pick(events, "overwritten", "starts_in_mid_run") == (0, False)
    assert "--lossless" in events["warnings"][0]


@pytest.mark.parametrize("count, has_wrapped", [(10, False), (100000, True)])
def test_a_snapshot_says_whether_it_starts_in_mid_run(furrow, count, has_wrapped):
    channel = "enable-channel", "small", "--subbuf-size=16K", "--num-subbuf=2"
    with furrow.session(channel, ("enable-event", "-c", "small", "load:*"), create=["--snapshot"]) as trace:
        furrow.run(furrow.load, f"emit={count}")
        furrow("snapshot", "record")
    assert report(furrow, "events", trace)["starts_in_mid_run"] == has_wrapped


def test_a_report_is_the_same_on_any_number_of_threads(furrow):
    options = ["--memory", "--functions", "-e", "*"]
    trace, _ = furrow.record(
        furrow.build("load.c", "-finstrument-functions"), "each=5000", "threads=3", options=options
    )
    command = [furrow.command, "report", "--json", trace]
    # It tells the command that it has eight CPUs.
    many = ["strace", "-f", "-o", "/dev/null", "-e", "inject=sched_getaffinity:poke_exit=@arg3=ff"]
    reports = {furrow.run(*wrapper, *command).stdout for wrapper in (ONE_CPU, [], many)}
    assert len(reports) == 1 and "emit" in reports.pop()
