"""Processes, threads, libraries and sessions that come and go under running tracepoints."""

import collections
import itertools

import pytest

from faults import EVENTS, SCALE, WITHOUT_RSEQ, channel, dice
from harness import counted, not_sanitized
from test_binaries import LIBRARIES, build

pytestmark = not_sanitized

PLUG_IN = ["-DPLUG_IN", "-shared", "-fPIC"]


def check(furrow, trace, rounds, is_shipped=False):
    found = furrow.sequences(trace)
    if is_shipped:
        # As with LTTng, the plug-in's copy of the provider records each event too, while it is loaded.
        for writer, numbers in found.items():
            assert max(collections.Counter(numbers).values()) <= 2
            found[writer] = [number for number, _ in itertools.groupby(numbers)]
    for writer in (1, 2):
        numbers = found.pop(writer)
        assert numbers == counted(len(numbers))
    assert len(found) == 1 + 5 * rounds and furrow.discarded(trace) == 0
    # LTTng's macros unregister a library's tracepoints before its C++ objects are destroyed.
    for writer in range(1004, 1001 + 4 * rounds, 4) if is_shipped else []:
        assert found.pop(writer) == [0, 1]
    assert {writer: numbers for writer, numbers in found.items() if numbers != [0, 1, 2]} == {}


@pytest.mark.parametrize("kind", ["rebuilt", "spare", "shipped", "per-process"])
def test_while_sessions_come_and_go(furrow, kind):
    if kind == "shipped":
        programs = [
            build(furrow, "turmoil.cpp", *flags, *LIBRARIES, compiler="g++") for flags in ([], PLUG_IN)
        ]
    else:
        programs = [furrow.build("turmoil.cpp", *flags) for flags in ([], PLUG_IN)]
    buffers = ["--buffers-pid"] if kind == "per-process" else []
    for series in range(SCALE):
        random, rounds = dice(kind, series), 20 if buffers else 100
        with furrow.session(channel("lossless", *buffers), EVENTS) as trace:
            child = furrow.spawn(
                programs[0], rounds, programs[1], env=WITHOUT_RSEQ if kind == "spare" else {}
            )
            while child.poll() is None:
                rule = ("enable-event", "-a", *random.choice([[], ["--filter", "number > 1"]]))
                with furrow.session(rule, ("add-context", "-t", random.choice(["vtid", "ip"]))) as passing:
                    furrow("rotate", random.choice([trace, passing]).name)
            assert child.returncode == 0
        check(furrow, trace, rounds, kind == "shipped")


@pytest.mark.parametrize(
    "compiler, sanitizer",
    [
        ("g++", "address,undefined"),
        ("g++", "thread"),
        ("clang++", "address,undefined"),
        ("clang++", "thread"),
    ],
)
def test_sanitizers_find_nothing(furrow, compiler, sanitizer):
    flags = [
        f"-fsanitize={sanitizer}",
        "-fno-sanitize-recover=all",
        "-fno-sanitize=vptr,function" if compiler == "clang++" else "-g",
    ]
    programs = [
        furrow.build("turmoil.cpp", *flags, *more, compiler=compiler) for more in (["-rdynamic"], PLUG_IN)
    ]
    # Older sanitizers cannot cope with all of the kernel's address randomization.
    command = ["setarch", "--addr-no-randomize", programs[0], 4, programs[1]]
    trace, result = furrow.record(*command, options=["--lossless"], env={"TSAN_OPTIONS": "atexit_sleep_ms=0"})
    assert all(line.startswith("furrow: ") for line in result.stderr.splitlines())
    check(furrow, trace, 4)
