"""Programs that are killed or stopped in the middle of an event."""

import os
import re
import signal
import threading

import pytest

from faults import (
    EVENTS,
    MODES,
    SCALE,
    WITHOUT_RSEQ,
    Victims,
    channel,
    dice,
    killer,
    named_steps,
    needs_killer,
    steps_in_source,
)
from harness import ONE_CPU, counted, not_sanitized

LANES = {"cpu": {}, "spare": WITHOUT_RSEQ, "own": WITHOUT_RSEQ | {"FURROW_RSEQ": "1"}}
ALONE = {"FURROW_ATTACH": "0"}


def storm(furrow, victims, random, settings, rounds):
    """Kills writers, and stops others for a while before it kills or continues them."""
    stopped = []

    def release():
        child = stopped.pop(0)
        child.send_signal(random.choice([signal.SIGKILL, signal.SIGCONT]))
        assert child.wait() in (0, -signal.SIGKILL)

    for _ in range(rounds):
        cause = random.choice([signal.SIGKILL, signal.SIGSTOP])
        is_early = random.random() < 0.2
        alarm = [random.randrange(1, 600_000), "early"] if is_early else [random.randrange(1, 60_000)]
        command = victims.command(1500, int(cause), *alarm)
        child = furrow.spawn(*command, env=settings | ALONE, stdin=None, stdout=None)
        if os.waitid(os.P_PID, child.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT).si_code == os.CLD_STOPPED:
            stopped.append(child)
        else:
            assert child.wait() in (0, -signal.SIGKILL)
        if len(stopped) > 8:
            release()
    while stopped:
        release()


def meanwhile(furrow, command, work):
    is_over, failures = threading.Event(), []

    def repeat():
        while not is_over.wait(0.02):
            result = furrow(*command, status=None)
            failures.extend([result.stderr] if result.returncode != 0 else [])

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        work()
    finally:
        is_over.set()
        thread.join()
    assert failures == []


@pytest.mark.parametrize("lanes", LANES)
@pytest.mark.parametrize("mode", MODES)
def test_at_random_among_rotations(furrow, mode, lanes):
    for series in range(SCALE):
        victims = Victims(furrow)
        with furrow.session(channel(mode), EVENTS) as trace:
            meanwhile(
                furrow,
                ["rotate"],
                lambda: storm(furrow, victims, dice(mode, lanes, series), LANES[lanes], 50),
            )
            furrow.run(*victims.command(100), env=LANES[lanes])
        victims.check(trace, loses_nothing=mode == "lossless")


@pytest.mark.parametrize("lanes", LANES)
def test_at_random_among_snapshots(furrow, lanes):
    for series in range(SCALE):
        victims = Victims(furrow)
        with furrow.session(channel("overwrite"), EVENTS, create=["--snapshot"]) as trace:
            furrow.run(*victims.command(1))
            meanwhile(
                furrow,
                ["snapshot", "record"],
                lambda: storm(furrow, victims, dice(lanes, series), LANES[lanes], 50),
            )
            furrow.run(*victims.command(100), env=LANES[lanes])
            furrow("snapshot", "record", "--name=last")
        for snapshot in trace.iterdir():
            victims.check_order(snapshot)
        assert furrow.sequences(next(trace.glob("last-*")))[len(victims.counts) - 1] == counted(100)


@needs_killer
@pytest.mark.parametrize("action", ["kill", "hold"])
@pytest.mark.parametrize("step", steps_in_source("writer"))
def test_at_each_named_step(furrow, step, action):
    library = (furrow.prefix / "lib/libfurrow.so.1").resolve()
    addresses = named_steps(furrow, library)[step]
    is_of_start_up = step in ("writer.file_created", "writer.rings_begun", "writer.described")
    buffers = ["--buffers-pid"] if step == "writer.rings_begun" else []
    victims, reached = Victims(furrow), 0
    with furrow.session(channel("lossless", *buffers, size="4k"), EVENTS) as trace:
        for count, lanes in (
            [(1, "cpu")] if is_of_start_up else [(1, "cpu"), (2, "cpu"), (1, "spare"), (9, "spare")]
        ):
            command = killer(furrow, action, "at", count, library, addresses) + victims.command(3000)
            victim = furrow.spawn(*ONE_CPU, *command, env=LANES[lanes] | ALONE)
            victim.stdout.readline()
            for settings in LANES.values():
                furrow.run(*ONE_CPU, *victims.command(500), env=settings)
            furrow("rotate")
            victim.communicate("\n")
            assert victim.returncode in (0, 3)
            reached += victim.returncode == 0
    assert reached > 0
    victims.check(trace, loses_nothing=True)


@needs_killer
def test_at_each_instruction_of_the_inlined_sequence(furrow):
    victims = Victims(furrow)
    listing = furrow.run("objdump", "--disassemble", "--no-show-raw-insn", victims.program).stdout
    sequence = re.search(r"%fs:0x4\(.*?0x53053053|tpidr_el0(?:(?!tpidr_el0).)*?#0x45e0", listing, re.S)[0]
    addresses = re.findall(r"^ +(\w+):", sequence, re.M)
    assert re.search("rdtsc|cntvct_el0", sequence) and len(addresses) > 30
    with furrow.session(channel("lossless"), EVENTS, ("add-context", "-t", "vtid")) as trace:
        for address in addresses:
            command = killer(furrow, "kill", "at", 1, victims.program, ["0x" + address])
            assert furrow.run(
                *ONE_CPU, *command, *victims.command(50), env=ALONE, status=None
            ).returncode in (0, 3)
        furrow.run(*ONE_CPU, *victims.command(100))
    victims.check(trace, loses_nothing=True)


@needs_killer
@pytest.mark.parametrize("lanes", LANES)
def test_after_any_number_of_instructions(furrow, lanes):
    victims = Victims(furrow)
    with furrow.session(channel("lossless"), EVENTS) as trace:
        for count in dice(lanes).sample(range(2000), min(30 * SCALE, 2000)):
            command = killer(furrow, "kill", "step", count) + victims.command(100, int(signal.SIGUSR2), 0)
            furrow.run(*command, env=LANES[lanes] | ALONE)
        furrow.run(*victims.command(100), env=LANES[lanes])
    victims.check(trace, loses_nothing=True)


@not_sanitized
def test_a_debugger_can_step_through_events(furrow):
    victims = Victims(furrow)
    script = [
        "set debuginfod enabled off",
        "run",
        "handle SIGUSR2 nopass",
        "stepi 8000",
        f"shell cp {victims.ledger} seen",
        "continue",
    ]
    debugger = [
        "gdb",
        "-nx",
        "-batch",
        "--readnever",
        *(f"--eval-command={line}" for line in script),
        "--args",
    ]
    trace, result = furrow.record(
        *debugger, *victims.command(100, int(signal.SIGUSR2), 0), options=["-e", "load:*"]
    )
    assert "exited normally" in result.stdout
    assert 1 < int.from_bytes((furrow.folder / "seen").read_bytes()[:8], "little") < 100
    assert furrow.sequences(trace) == {0: counted(100)}
