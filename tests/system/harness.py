"""Drives an installed Furrow as a user would, and reads its traces with babeltrace2."""

import contextlib
import hashlib
import json
import os
import re
import signal
import subprocess
import time
from collections import defaultdict
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).resolve().parent / "programs"
REPOSITORY = PROGRAMS.parents[2]
SANITIZERS = os.environ.get("FURROW_SANITIZERS", "")
KNOWN_RACES = Path(__file__).with_name("known-races.txt")
ONE_CPU = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
not_sanitized = pytest.mark.skipif(
    bool(SANITIZERS) or os.environ.get("FURROW_THREAD_SANITIZER") == "1",
    reason="does not work with a sanitized build",
)


def eventually(holds, seconds=20):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def counted(count, first=0):
    return list(range(first, first + count))


DESCRIBES_PROCESS = re.compile(
    "lttng_ust_statedump:|furrow_process:|furrow_memory:(resident|leak_check|unreachable)"
)


class Served:
    """A running programs/load.c that takes commands."""

    def __init__(self, process):
        self.process = process
        self.pid = self.answer()

    def answer(self):
        line = self.process.stdout.readline()
        assert line, f"the program ended with {self.process.wait()}"
        return int(line)

    def __call__(self, *commands):
        for command in commands:
            self.process.stdin.write(command + "\n")
            self.process.stdin.flush()
            self.pid = self.answer()


class Furrow:
    def __init__(self, prefix, folder, program_cache):
        self.prefix, self.folder, self.program_cache = prefix, folder, program_cache
        self.command = prefix / "bin" / "furrow"
        self.children = []
        self.names = 0
        self.run_directory = folder / "run"
        self.plain_env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "FURROW_RUNDIR": str(self.run_directory),
            "TZ": "UTC",
            "LC_ALL": "C.UTF-8",
            "ASAN_OPTIONS": "exitcode=99",
            "UBSAN_OPTIONS": "exitcode=99",
            "TSAN_OPTIONS": f"log_path={folder}/data-race suppressions={KNOWN_RACES}",
        }
        self.env = self.plain_env
        listing = self.run("sh", "-ec", 'eval "$("$0" env)"; env -0', self.command).stdout
        self.env = dict(item.split("=", 1) for item in listing.split("\0") if item)

    def __call__(self, *words, **options):
        """Runs `furrow WORDS`."""
        return self.run(self.command, *words, **options)

    def fresh(self, stem):
        self.names += 1
        return self.folder / f"{stem}{self.names}"

    def run(self, *command, status=0, env=None, timeout=120, **options):
        """`status` is the expected exit status, or None for any. `env` adds to the environment."""
        if "input" not in options:
            options["stdin"] = subprocess.DEVNULL
        result = subprocess.run(
            [str(word) for word in command],
            env=self.env | (env or {}),
            cwd=self.folder,
            timeout=timeout,
            capture_output=True,
            errors="surrogateescape",
            **options,
        )
        assert (
            status is None or result.returncode == status
        ), f"{str(result.args)[:500]} exited with {result.returncode}: {result.stderr[-3000:]}"
        return result

    def spawn(self, *command, env=None, **options):
        """Starts a process that ends with the test at the latest."""
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE} | options
        child = subprocess.Popen(
            [str(word) for word in command],
            env=self.env | (env or {}),
            cwd=self.folder,
            text=True,
            start_new_session=True,
            **options,
        )
        self.children.append(child)
        return child

    def build(self, *words, compiler=None, package="lttng-ust", name=None):
        """Compiles files of programs/ with the given flags, once for all tests; returns the result."""
        words = [str(PROGRAMS / word if str(word).endswith((".c", ".cpp")) else word) for word in words]
        compiler = compiler or ("g++" if any(word.endswith(".cpp") for word in words) else "gcc")
        if SANITIZERS and not compiler.startswith("g"):
            pytest.skip("the library uses gcc's sanitizers")
        key = hashlib.sha256(repr((words, compiler, package)).encode()).hexdigest()[:12]
        output = self.program_cache / key / (name or Path(words[0]).stem)
        if not output.exists():
            output.parent.mkdir(exist_ok=True)
            found = self.run("pkg-config", "--cflags", "--libs", package).stdout.split() if package else []
            sanitize = [f"-fsanitize={SANITIZERS}"] if SANITIZERS else []
            self.run(
                compiler,
                "-O2",
                "-g",
                "-Wall",
                "-Wextra",
                "-Werror",
                "-pthread",
                f"-I{PROGRAMS}",
                *sanitize,
                "-o",
                output,
                *words,
                *found,
            )
        return output

    def record(self, *command, options=(), **run_options):
        """Returns the trace's folder and the finished `furrow record`."""
        trace = self.fresh("trace")
        return trace, self("record", "-o", trace, *options, "--", *command, **run_options)

    @property
    def load(self):
        return self.build("load.c")

    def serve(self, *commands, wrapper=(), **options):
        return Served(self.spawn(*wrapper, self.load, *commands, "serve", **options))

    def start(self, *setup, create=()):
        """Starts a session, by default of `load:*`, that is named after the output folder it returns."""
        trace = self.fresh("trace")
        self("create", trace.name, "-o", trace, *create)
        for command in setup or [("enable-event", "load:*")]:
            self(*command)
        self("start")
        return trace

    @contextlib.contextmanager
    def session(self, *setup, create=()):
        trace = self.start(*setup, create=create)
        yield trace
        self("destroy", trace.name)

    def status(self, *name):
        return json.loads(self("status", "--json", *name).stdout)

    def lines(self, trace, *options):
        return self.run("babeltrace2", "--clock-seconds", "--no-delta", *options, trace).stdout.splitlines()

    def events(self, trace, *options):
        """Each event without its time, host and CPU, and without those that describe a process."""
        lines = [
            re.sub(r"^\[[\d.]+\] |\{ cpu_id = \d+ \},? ?", "", line).rstrip()
            for line in self.lines(trace, "--fields=emf", *options)
        ]
        return [line for line in lines if not DESCRIBES_PROCESS.search(line)]

    def sequences(self, trace):
        """The numbers of each writer's load:item events, in the trace's order."""
        found = defaultdict(list)
        for line in self.lines(trace):
            if match := re.search(r"number = (\d+), writer = (-?\d+)", line):
                found[int(match[2])].append(int(match[1]))
        return dict(found)

    def discarded(self, trace):
        warnings = self.run("babeltrace2", trace).stderr
        return sum(map(int, re.findall(r"discarded (\d+) event", warnings)))

    def close(self):
        if (self.run_directory / "sessions").exists():
            for trigger in self.run_directory.glob("sessions/.trigger-*"):
                self("remove-trigger", trigger.name.removeprefix(".trigger-"), status=None)
            self("destroy", "--all", status=None)
        for child in self.children:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            with contextlib.suppress(BrokenPipeError, ValueError):
                child.communicate()
