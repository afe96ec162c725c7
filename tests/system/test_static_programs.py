"""Programs that are linked with -static, and so with libfurrow.a."""

from pathlib import Path

import pytest

from harness import Served, counted, not_sanitized
from test_lttng_api import BARE, ROUND, check_messages
from test_native_api import COMMON

pytestmark = not_sanitized


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-static"),
        ("gcc", "-static -flto -Wl,--gc-sections"),
        ("g++", "-static -std=c++17 -fuse-ld=gold"),
        ("clang", "-static -fuse-ld=lld"),
    ],
)
def test_own_events(furrow, compiler, flags):
    words = "native.c", "-Wl,--fatal-warnings", *flags.split()
    trace, result = furrow.record(furrow.build(*words, compiler=compiler, package="furrow"), options=BARE)
    assert furrow.events(trace) == COMMON and "warning" not in result.stderr


def test_a_position_independent_program(furrow):
    # glibc cannot start one that has a run path, which pkg-config's other flags would add.
    found = furrow.run("pkg-config", "--cflags", "--libs-only-L", "--libs-only-l", "furrow").stdout.split()
    program = furrow.build("native.c", "-static-pie", *found, package=None)
    assert furrow.events(furrow.record(program, options=BARE)[0]) == COMMON


def test_lttngs_tracepoints_and_messages(furrow):
    program = furrow.build("kinds.c", "kinds_provider.c", "-static")
    assert furrow.events(furrow.record(program, options=BARE)[0])[: len(ROUND)] == ROUND
    check_messages(furrow.events(furrow.record(furrow.build("messages.c", "-static"), options=BARE)[0]))


def test_a_running_program_joins_a_session(furrow):
    program = furrow.build("load.c", "-static")
    served = Served(furrow.spawn(program, "serve"))
    assert "libfurrow" not in Path(f"/proc/{served.pid}/maps").read_text()
    with furrow.session() as trace:
        served("emit=5")
    assert furrow.sequences(trace) == {0: counted(5)}
    assert "linked statically with Furrow" in furrow("doctor", program).stdout


def test_a_plug_in_is_refused_in_words(furrow):
    program = furrow.build("load.c", "-static")
    trace, result = furrow.record(program, "emit=5", env={"LTTNG_UST_GETCPU_PLUGIN": "libcpu.so"})
    assert "the program is linked statically" in result.stderr and furrow.sequences(trace) == {0: counted(5)}
