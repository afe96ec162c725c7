"""The check at exit, which tells lost blocks from reachable ones, and the suppressions of a report."""

import re
from collections import Counter

import pytest

from harness import not_sanitized
from scripted_traces import Script, pick, report
from symbolized import record_memory

pytestmark = not_sanitized

VERDICTS = ("lost", "indirectly_lost", "possibly_lost", "unchecked", "reachable", "suppressed")
# The number of blocks by size and verdict, in each scene of leaving.c.
USUAL = {
    (1001, "lost"): 1,
    (1002, "lost"): 1,
    (1003, "indirectly_lost"): 2,
    (1004, "lost"): 1,
    (1004, "indirectly_lost"): 2,
    (1005, "possibly_lost"): 1,
    (1006, "reachable"): 1,
    (1007, "reachable"): 1,
    (1008, "reachable"): 1,
    (1009, "reachable"): 1,
    (1010, "lost"): 1,
}
OF_THREADS = {(2001, "reachable"): 1, (2002, "reachable"): 1, (2003, "lost"): 1}


def leaving(furrow, *flags):
    return furrow.build("leaving.c", "-fno-optimize-sibling-calls", *flags, package=None)


def verdicts(memory):
    found = Counter()
    for leak in memory["leaks"]:
        for verdict in VERDICTS:
            if blocks := leak[f"{verdict}_blocks"]:
                found[leak[f"{verdict}_bytes"] // blocks, verdict] += blocks
    return {key: count for key, count in found.items() if 1000 < key[0] < 3010}


def scene(furrow, name, *options, **run_options):
    trace, _ = furrow.record(leaving(furrow), name, options=["--memory", *options], **run_options)
    return report(furrow, "memory", trace)


@pytest.mark.parametrize("flags", [[], ["-O0"], ["-no-pie"]])
def test_each_block_gets_its_verdict(furrow, flags):
    memory = report(furrow, "memory", record_memory(furrow, leaving(furrow, *flags)))
    assert verdicts(memory) == USUAL
    assert memory["checked_at_exit"] and not memory["unchecked_because"] and not memory["warnings"]
    assert sum(memory[f"{verdict}_bytes"] for verdict in VERDICTS) == memory["live_bytes"]
    assert [pick(leak, "bytes", "held_bytes") for leak in memory["leaks"][:2]] == [(3012, 2008), (1002, 2006)]


@pytest.mark.parametrize(
    "name, more",
    [
        ("threads", OF_THREADS),
        ("exit", {(3001, "reachable"): 1}),
        ("handler", {}),
        ("protected", {}),
        ("thread-exits", {}),
        ("fork", {}),
    ],
)
def test_the_way_out_changes_no_verdict(furrow, name, more):
    assert verdicts(scene(furrow, name)) == USUAL | more


def test_pointers_that_cxx_makes_into_a_block_keep_it_reachable(furrow):
    trace = record_memory(furrow, furrow.build("pointing_inside.cpp", package=None))
    leaks = report(furrow, "memory", trace)["leaks"]
    assert [leak["verdict"] for leak in leaks if not leak["kept_by_runtime"]] == ["reachable"] * 2


def test_the_last_thread_checks_once_main_has_ended(furrow):
    assert verdicts(scene(furrow, "main-ends")).items() >= {((1006, "reachable"), 1), ((2003, "lost"), 1)}


def test_threads_that_go_on_allocating_lose_nothing(furrow):
    for _ in range(10):
        assert pick(scene(furrow, "busy"), "lost_bytes", "indirectly_lost_bytes") == (4017, 4014)


def test_a_child_exits_although_it_was_forked_with_the_loaders_lock_held(furrow):
    assert verdicts(scene(furrow, "locked-fork")) == USUAL


def test_a_thread_that_waits_for_a_child_of_vfork_holds_nothing_up(furrow):
    assert verdicts(scene(furrow, "vfork")).items() >= USUAL.items()


def test_another_allocator_gives_the_same_verdicts(furrow):
    found = verdicts(scene(furrow, "threads", env={"LD_PRELOAD": "libjemalloc.so.2"}))
    assert found == USUAL | OF_THREADS


def test_a_filter_on_allocations_keeps_the_verdicts(furrow):
    trace, _ = furrow.record(leaving(furrow), options=["--memory", "--filter", "size == 1003"])
    assert verdicts(report(furrow, "memory", trace)) == {(1003, "indirectly_lost"): 2}
    assert "make_leaves" in furrow("report", "memory", trace).stdout.split("At the peak")[0]


def test_threads_that_cannot_be_stopped_are_owned_up_to(furrow):
    memory = scene(furrow, "forbid-ptrace")
    assert verdicts(memory) == USUAL | OF_THREADS
    assert "1 thread could not be stopped" in memory["warnings"][0]


@pytest.mark.parametrize(
    "name, reason",
    [
        ("forbid-clone", "seccomp"),
        ("forbid-openat", "seccomp"),
        ("forbid-files", "/proc"),
        ("inherit", "seccomp"),
        ("_exit", "_exit()"),
        ("killed", "killed"),
    ],
)
def test_without_a_check_there_is_no_verdict(furrow, name, reason):
    status = 137 if name == "killed" else 0
    trace, _ = furrow.record(leaving(furrow), name, options=["--memory"], status=status)
    memory = report(furrow, "memory", trace)
    assert not memory["checked_at_exit"] and memory["unchecked_bytes"] == memory["live_bytes"] > 0
    assert reason in memory["unchecked_because"][0]["reason"]
    assert "No verdict" in furrow("report", trace).stdout
    refusal = furrow("export", "--to=folded", "--weight=lost", "-o-", trace, status=1).stderr
    assert reason in refusal


def test_a_helper_that_is_opened_late_makes_no_check(furrow):
    code = """if True:
        import ctypes
        helper = ctypes.CDLL("liblttng-ust-libc-wrapper.so.1")
        helper.furrow_memory_set_sampling(ctypes.c_uint64(0))
        helper.malloc(1234)"""
    memory = report(furrow, "memory", furrow.record("/usr/bin/python3", "-c", code)[0])
    assert verdicts(memory) == {(1234, "unchecked"): 1}


def checked_script(findings, count=None):
    script = Script()
    for number in range(1, 4):
        script.malloc(number, 16 * number, 1000 + number)
    script.free(4, 0)
    script.add(5, "furrow_memory:leak_check")
    for pointer, verdict, holder in findings:
        script.add(6, "furrow_memory:unreachable", ptr=pointer, verdict=verdict, holder=holder)
    count = len(findings) if count is None else count
    script.add(7, "furrow_memory:leak_check_done", obstacle=0, unreachable=count, running_threads=0)
    return script


def test_a_missing_finding_voids_the_check(furrow):
    memory = report(furrow, "memory", checked_script([(16, 0, 0)], count=2))
    assert pick(memory, "checked_at_exit", "unchecked_blocks") == (False, 3)
    assert memory["unchecked_because"][0]["reason"] == "events are missing"


def test_lost_events_void_the_check(furrow):
    program = furrow.build("mixed_sizes.c", package=None)
    trace, _ = furrow.record(program, options=["--memory", "--discard", "--buffer-size=4K"])
    memory = report(furrow, "memory", trace)
    assert memory["discarded"] > 0 and not memory["checked_at_exit"]


def test_holders_in_a_circle_and_later_blocks_do_no_harm(furrow):
    script = checked_script([(16, 1, 32), (32, 1, 16)])
    script.malloc(8, 64, 5)
    memory = report(furrow, "memory", script)
    assert pick(memory, "indirectly_lost_blocks", "reachable_blocks", "unchecked_blocks") == (2, 1, 1)


def test_lost_blocks_lead_the_report(furrow):
    trace = record_memory(furrow, leaving(furrow))
    text = furrow("report", trace).stdout.split("At the peak")[0]
    lost, possibly, reachable = re.split("Possibly lost|Still reachable", text)
    assert re.search(r"lost +3\.9 KiB +in 4 blocks", lost)
    assert "lose_tree" in lost and "make_leaves" not in text and lost.count("lost indirectly") == 2
    assert "keep_some" in possibly and "keep_some" in reachable and "keep_some" not in lost
    assert "make_leaves" in furrow("report", "--top=all", trace).stdout.split("At the peak")[0]


def test_exports_and_queries_have_the_verdicts(furrow):
    trace = record_memory(furrow, leaving(furrow))
    folded = furrow("export", "--to=folded", "--weight=lost", "-o-", trace).stdout
    assert sum(int(line.split()[-1]) for line in folded.splitlines()) == 4017 + 4014
    question = "SELECT sum(bytes) FROM allocations WHERE verdict = 'indirectly_lost'"
    assert "4014" in furrow("query", "--format=csv", question, trace).stdout


def suppressed(furrow, trace, content):
    (furrow.folder / "known.txt").write_bytes(content)
    return report(furrow, "memory", trace, "--suppressions=known.txt")


def test_suppressions_match_functions_files_and_binaries(furrow):
    trace = record_memory(furrow, leaving(furrow))
    everything = 4017 + 4014 + 1005
    for pattern, size in [
        ("lose_one", 1001),
        ("ose_on", 1001),
        ("^ose_on", 0),
        ("^lose_one$", 1001),
        ("lose_on$", 0),
        ("lose*block", 1010),
        ("lose_tree", 1002 + 2006),
        ("make_leaves", 2006),
        ("keep_some", 1005),
        ("programs/leaving.c", everything),
        ("/leaving$", everything),
    ]:
        memory = suppressed(furrow, trace, f"leak:{pattern}\n".encode())
        assert (pattern, memory["suppressed_bytes"]) == (pattern, size)
        assert pick(memory["suppressions"][0], "pattern", "bytes") == (pattern, size)


def test_what_a_suppressed_block_holds_is_suppressed_too(furrow):
    trace = record_memory(furrow, leaving(furrow))
    found = verdicts(suppressed(furrow, trace, b"leak:^plant_root$"))
    assert found[1002, "suppressed"] == 1 and found[1003, "suppressed"] == 2
    text = furrow("report", "--suppressions=known.txt", trace).stdout.split("At the peak")[0]
    assert "lose_tree" not in text and "^plant_root$" in text


def test_suppressions_may_come_from_another_system(furrow):
    trace = record_memory(furrow, leaving(furrow))
    memory = suppressed(furrow, trace, b"\xef\xbb\xbf# Known\r\n\r\n \t leak:lose_one \r\nleak:lose_ring")
    assert [pick(row, "pattern", "blocks") for row in memory["suppressions"]] == [
        ("lose_one", 1),
        ("lose_ring", 3),
    ]


@pytest.mark.parametrize(
    "content, words",
    [
        (b"leak:a\n\nrace:b\n", "known.txt:3: 'race:b' is not of the form leak:PATTERN"),
        (b"# Known\nleak: \n", "known.txt:2: the pattern is missing"),
        (b"{\n  name\n  Memcheck:Leak\n}\n", "known.txt:1: this looks like Valgrind's"),
        ("leak:a\n".encode("utf-16"), "known.txt:1: this is not text in UTF-8"),
    ],
)
def test_a_bad_suppression_is_named_by_its_line(furrow, content, words):
    (furrow.folder / "known.txt").write_bytes(content)
    assert words in furrow("report", "--suppressions=known.txt", furrow.folder, status=1).stderr


@pytest.mark.parametrize(
    "command",
    [
        ["jq", "-n", "[range(1000) | {key: tostring, value: .}] | from_entries | length"],
        ["git", "--version"],
        ["sort", "/etc/passwd"],
        ["/usr/bin/perl", "-e", "my %table = map { $_ => [$_] } 1 .. 1000"],
    ],
    ids=lambda command: command[0],
)
def test_valgrind_finds_the_same_blocks_lost(furrow, command):
    said = furrow.run("valgrind", "--run-libc-freeres=no", *command).stderr.replace(",", "")
    assert "HEAP SUMMARY" in said
    theirs = map(int, re.findall(r"(?:definitely|indirectly) lost: \d+ bytes in (\d+)", said))
    memory = report(furrow, "memory", record_memory(furrow, *command))
    assert memory["checked_at_exit"]
    assert memory["lost_blocks"] + memory["indirectly_lost_blocks"] == pytest.approx(sum(theirs), rel=0.05)
