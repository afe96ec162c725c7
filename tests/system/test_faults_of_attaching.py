"""Many attachments to a busy program, and a recorder that is killed at each step.

`make faults` makes a thousand attachments."""

import shutil

import pytest

from faults import SCALE, dice, killer, named_steps, steps_in_source
from patched import Crowd, calls, code_of, needs_hooks

pytestmark = needs_hooks

# Their patches overlap, so a thread that is left in one must not return into the next.
CHOICES = [
    ["--call=*"],
    ["--call=shape_*", "--min-duration=1ms"],
    ["--call=tight_*", "--call=shape_early_call"],
    ["--call=shape_loop", "--probe=crowd:*"],
    ["--call=*", "--call=*@libc", "--max-depth=1"],
    ["--memory", "--locks"],
]


def test_many_attachments_to_many_threads(furrow):
    crowd = Crowd(furrow, 24)
    random = dice("attachments")
    for _ in range(40 * SCALE):
        trace, result = crowd.record(*random.choice(CHOICES), duration=f"{random.randint(1, 20)}ms")
        assert "idle hooks" not in result.stderr
        crowd.tell()
        assert crowd.is_as_found()
        shutil.rmtree(trace)


@pytest.mark.parametrize("step", steps_in_source("remote") + steps_in_source("injection"))
def test_the_program_goes_on_wherever_the_recorder_is_killed(furrow, step):
    addresses = named_steps(furrow, furrow.command)[step]
    # A stop makes a few calls fail until the recorder has mended that, as a debugger's does.
    crowd = Crowd(furrow, 4, env={"CROWD_WITHOUT_FRAGILE_CALLS": "1"})
    random = dice(step)
    for count in [1, *(random.randint(2, 2 ** random.randint(1, 7)) for _ in range(2 * SCALE))]:
        command = [
            furrow.command,
            "record",
            "-o",
            furrow.fresh("trace"),
            f"--pid={crowd.pid}",
            "--duration=10ms",
        ]
        options = ["--call=*", "--call=pthread_*@libc", "--memory"]
        result = furrow.run(
            *killer(furrow, "kill", "among", count, furrow.command, addresses),
            *command,
            *options,
            status=None,
        )
        assert result.returncode in ([0] if count == 1 else [0, 3]), result.stderr
        crowd.tell("shapes")
    assert calls(furrow, crowd.record("--call=shape_loop")[0])["shape_loop"] > 0
    crowd.tell()
    now = code_of(crowd.pid)
    # The instructions that a borrowed thread returns to may stay, after the end of glibc's code.
    assert all(
        sum(one != other for one, other in zip(now[path], code)) <= (14 if "libc" in path else 0)
        for path, code in crowd.code.items()
        if now[path] != code
    )
