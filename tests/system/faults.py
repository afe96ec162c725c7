"""What the fault tests share: writers that can be killed at exact places, and the invariant.

FURROW_FAULT_SCALE multiplies the rounds, and FURROW_FAULT_SEED chooses another series."""

import os
import random
import re
import struct
from collections import defaultdict

import pytest

from harness import REPOSITORY, SANITIZERS, counted

SCALE = int(os.environ.get("FURROW_FAULT_SCALE", "1"))
WITHOUT_RSEQ = {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}
EVENTS = ("enable-event", "-c", "c", "load:*")
MODES = {"discard": [], "overwrite": ["--overwrite"], "lossless": ["--blocking-timeout=inf"]}

needs_killer = pytest.mark.skipif(bool(SANITIZERS), reason="sets breakpoints, which sanitizers resent")


def dice(*salt):
    return random.Random(repr((os.environ.get("FURROW_FAULT_SEED", "0"), salt)))


def channel(mode, *more, size="16k"):
    return ("enable-channel", "c", f"--subbuf-size={size}", "--num-subbuf=4", *MODES[mode], *more)


def named_steps(furrow, file):
    """The addresses of each FURROW_STEP() in an installed file."""
    section = furrow.fresh("steps")
    furrow.run("objcopy", f"--dump-section=.furrow_steps={section}", file, "/dev/null")
    steps = defaultdict(list)
    for address, name in re.findall(rb"(.{8})([a-z_.]+)\0", section.read_bytes(), re.S):
        # 0 is a copy that the linker has dropped.
        if any(address):
            steps[name.decode()].append(hex(struct.unpack("<Q", address)[0]))
    return steps


def steps_in_source(prefix):
    sources = (REPOSITORY / "src").rglob("*.cpp")
    return sorted(
        {name for path in sources for name in re.findall(rf'STEP\("({prefix}\.\w+)"', path.read_text())}
    )


def killer(furrow, action, how, count, file="-", addresses=("-",)):
    """The start of a command line; see programs/killer.c."""
    return [furrow.build("killer.c", package=None), action, how, count, file, ",".join(addresses)]


class Victims:
    """Writers, and how many events each has finished."""

    def __init__(self, furrow):
        self.furrow = furrow
        self.program = furrow.build("victim.c")
        self.ledger = furrow.fresh("ledger")
        self.ledger.write_bytes(bytes(8 * 4096))
        self.counts = []

    def command(self, count, *alarm):
        self.counts.append(count)
        return [self.program, self.ledger, len(self.counts) - 1, count, *alarm]

    def finished(self):
        return struct.unpack_from(f"{len(self.counts)}q", self.ledger.read_bytes())

    def check_order(self, trace):
        """No event is made up, repeated or out of its writer's order. Returns each writer's."""
        found = self.furrow.sequences(trace)
        finished = self.finished()
        for writer, numbers in found.items():
            assert all(earlier < later for earlier, later in zip(numbers, numbers[1:])), f"writer {writer}"
            assert numbers[-1] <= finished[writer], f"writer {writer}"
        return found

    def check(self, trace, loses_nothing=False):
        """Each event whose call returned is there or is counted. One that was cut short may be either."""
        found = self.check_order(trace)
        finished = self.finished()
        kept = sum(sum(number < finished[writer] for number in numbers) for writer, numbers in found.items())
        lost = self.furrow.discarded(trace)
        cut_short = sum(done < count for done, count in zip(finished, self.counts))
        written = sum(finished)
        assert kept + lost - cut_short <= written <= kept + lost, (kept, lost, cut_short, written)
        if loses_nothing:
            assert lost == 0 and all(numbers == counted(len(numbers)) for numbers in found.values())
        assert self.furrow("info", trace).stderr == ""


def in_own_mounts(furrow, script, *arguments, **options):
    return furrow.run("unshare", "--mount", "sh", "-ec", script, *arguments, **options)
