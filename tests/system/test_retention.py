"""Events that a program writes once, and that later sessions begin with."""

import os

import pytest

from harness import counted, not_sanitized
from test_binaries import LIBRARIES, build

RETAINED = {"FURROW_RETAIN": "other:*, load:mark"}


def marks(furrow, trace):
    return [int(line.split()[-2]) for line in furrow.events(trace) if line.startswith("load:mark")]


def test_each_later_session_begins_with_them(furrow):
    program = furrow.serve("mark=1", "emit=5", "mark=2", env=RETAINED)
    with furrow.session() as first:
        program("emit=2", "mark=3")
        with furrow.session() as second:
            program("mark=4")
    assert [line.split(":")[1] for line in furrow.events(first)] == ["mark"] * 2 + ["item"] * 2 + ["mark"] * 2
    assert marks(furrow, first) == marks(furrow, second) == [1, 2, 3, 4]
    assert furrow.sequences(first) == {0: [5, 6]}


def test_a_session_that_saw_them_gets_them_once(furrow):
    with furrow.session() as trace:
        program = furrow.serve("mark=1", env=RETAINED)
        furrow("enable-event", "load:ma*")
        furrow("stop")
        program("mark=2")
        furrow("start")
        program("mark=3")
    assert marks(furrow, trace) == [1, 2, 3]


def test_the_rules_of_the_session_choose_among_them(furrow):
    furrow.serve("mark=-1", "mark=7", "mark=200", env=RETAINED)
    with furrow.session(("enable-event", "load:mark", "--filter=value < 100")) as filtered:
        pass
    with furrow.session(("enable-event", "load:item")) as unconcerned:
        pass
    assert marks(furrow, filtered) == [-1, 7] and furrow.events(unconcerned) == []


def test_a_snapshot_has_them_after_the_buffer_has_wrapped(furrow):
    program = furrow.serve("pin", "mark=1", env=RETAINED)
    channel = ("enable-channel", "c", "--subbuf-size=4k", "--num-subbuf=2")
    trace = furrow.start(channel, ("enable-event", "-c", "c", "load:*"), create=["--snapshot"])
    program("mark=2", "emit=100000")
    for name in "ab":
        furrow("snapshot", "record", "--name", name)
        [snapshot] = trace.glob(f"{name}-*")
        assert marks(furrow, snapshot) == [1, 2] and furrow.sequences(snapshot)[0][0] > 90000


def test_each_chunk_begins_with_them(furrow):
    program = furrow.serve("mark=1", env=RETAINED)
    with furrow.session() as trace:
        program("mark=2", "emit=3")
        furrow("rotate")
        program("emit=3")
    chunks = sorted((trace / "archives").iterdir(), key=lambda path: path.name.rsplit("-")[-1])
    assert [marks(furrow, chunk) for chunk in chunks] == [[1, 2], [1, 2]]
    assert [furrow.sequences(chunk)[0] for chunk in chunks] == [counted(3), counted(3, 3)]


@not_sanitized
def test_an_unmodified_binary(furrow):
    program = furrow.spawn(build(furrow, "load.c", *LIBRARIES), "mark=5", "serve", env=RETAINED)
    program.stdout.readline()
    with furrow.session() as trace:
        pass
    assert marks(furrow, trace) == [5]


@pytest.mark.parametrize("size", ["4K", "4 kib", "0.004M"])
def test_the_bound_keeps_the_first_and_says_so(furrow, size):
    furrow.serve("emit=1000", env={"FURROW_RETAIN": "load:*", "FURROW_RETAIN_SIZE": size})
    trace = furrow.start()
    assert "has reached its FURROW_RETAIN_SIZE" in furrow("destroy").stderr
    numbers = furrow.sequences(trace)[0]
    assert 50 < len(numbers) < 200 and numbers == counted(len(numbers))


def test_a_program_names_them_itself(furrow):
    source = furrow.folder / "described.c"
    source.write_text(
        '#include <furrow/trace.h>\n#include <lttng/tracef.h>\n#include <stdio.h>\n'
        'int main(void) { lttng_ust_tracef("early"); if (furrow_retain("lttng_ust_tracef:*")) return 1;\n'
        'lttng_ust_tracef("node %d", 7); puts(""); fflush(stdout); return getchar() == 0; }\n')
    furrow.spawn(furrow.build(source)).stdout.readline()
    with furrow.session(("enable-event", "lttng_ust_tracef:*")) as trace:
        pass
    assert [line.split("msg = ")[1] for line in furrow.events(trace)] == ['"node 7" }']


def test_a_snapshot_has_them_once_if_only_another_buffer_has_wrapped(furrow):
    cpus = sorted(os.sched_getaffinity(0))
    channel = ("enable-channel", "c", "--subbuf-size=4k", "--num-subbuf=2")
    trace = furrow.start(channel, ("enable-event", "-c", "c", "load:*"), create=["--snapshot"])
    furrow.serve("mark=1", "mark=2", env=RETAINED, wrapper=["taskset", "--cpu-list", cpus[0]])
    furrow.run("taskset", "--cpu-list", cpus[-1], furrow.load, "emit=100000")
    furrow("snapshot", "record")
    assert marks(furrow, trace) == [1, 2]


@pytest.mark.parametrize("create", [[], ["--snapshot"]])
def test_clearing_leaves_them(furrow, create):
    program = furrow.serve("mark=1", env=RETAINED)
    with furrow.session(create=create) as trace:
        program("emit=3")
        furrow("clear")
        program("mark=2", "emit=1")
        if create:
            furrow("snapshot", "record")
    assert marks(furrow, trace) == [1, 2] and furrow.sequences(trace) == {0: [3]}


def test_a_daemon_keeps_those_of_its_parent(furrow):
    with furrow.session() as trace:
        program = furrow.serve("mark=1", "detach", env=RETAINED)
        program.process.wait()
        furrow("rotate")
        program("emit=1")
    assert [marks(furrow, chunk) for chunk in (trace / "archives").iterdir()] == [[1], [1]]


def test_a_bound_that_is_reached_during_a_session_is_told(furrow):
    furrow.start()
    furrow.run(furrow.load, "emit=1000", env={"FURROW_RETAIN": "load:*", "FURROW_RETAIN_SIZE": "1k"})
    assert "FURROW_RETAIN_SIZE" in furrow("destroy").stderr
