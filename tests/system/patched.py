"""What the tests of --call, --probe and --pid share."""

import json
import platform
import re
import subprocess
from pathlib import Path

import pytest

from harness import not_sanitized

needs_hooks = [pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64"), not_sanitized]


def build(furrow, *words, **options):
    return furrow.build(*words, package=None, **options)


def plug_in(furrow):
    return build(furrow, "plain_plug_in.c", "-shared", "-fPIC", name="libplug.so")


def functions(furrow, trace):
    return {
        row["name"]: row
        for row in json.loads(furrow("report", "functions", "--json", trace).stdout)["functions"]
    }


def calls(furrow, trace):
    return {name: row["calls"] for name, row in functions(furrow, trace).items()}


def tree(furrow, trace):
    """The calls as `furrow view --calls` prints them, in one line without blanks or durations."""
    lines = furrow("view", "--calls", trace).stdout.splitlines()
    return "".join(
        re.sub(r"/\*.*?\*/|\s|\(\)", "", line.split("|", 1)[1])
        for line in lines
        if "|" in line and line[0] != "#"
    )


def code_of(process):
    """The bytes of each executable mapping of a file that is not Furrow's."""
    code = {}
    with open(f"/proc/{process}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{process}/maps").read_text().splitlines():
            if match := re.match(r"(\w+)-(\w+) r-xp .* (/(?!.*/lib(?:furrow|lttng)).*)", line):
                memory.seek(int(match[1], 16))
                code[match[3]] = memory.read(int(match[2], 16) - int(match[1], 16))
    return code


class Crowd:
    """A running programs/crowd.c."""

    def __init__(self, furrow, threads, *more, wrapper=(), **options):
        self.furrow = furrow
        self.process = furrow.spawn(*wrapper, build(furrow, "crowd.c"), threads, *more, **options)
        self.pid = self.process.pid
        assert self.process.stdout.readline() == "ok\n"
        self.code = code_of(self.pid)

    def tell(self, line="well?"):
        print(line, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "ok\n", f"the program ended with {self.process.wait()}"

    def record(self, *options, duration="100ms", **run_options):
        trace = self.furrow.fresh("trace")
        words = ["record", "-o", trace, f"--pid={self.pid}", f"--duration={duration}", *options]
        return trace, self.furrow(*words, **run_options)

    def start_recording(self, *options):
        """Returns once the recorder has attached."""
        trace = self.furrow.fresh("trace")
        words = [self.furrow.command, "record", "-o", trace, f"--pid={self.pid}", *options]
        recorder = self.furrow.spawn(*words, stderr=subprocess.PIPE)
        assert "recording process" in recorder.stderr.readline()
        return trace, recorder

    def is_as_found(self, process=None):
        now = code_of(process or self.pid)
        return all(now[path] == code for path, code in self.code.items())
