"""Runs a program plainly, recorded, and with Furrow's libraries preloaded, and compares what it does."""

import contextlib
import difflib
import json
import os
import platform
import re
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness import REPOSITORY, Furrow

HELPERS = ["--memory", "--locks", "--libraries", "--functions", "--profile"]
UNPACKED = REPOSITORY / "build/unpacked"
SERVER_FOLDERS = ["usr/sbin", "usr/bin", "usr/lib/postgresql/15/bin"]
ROOT = os.geteuid() == 0
NOBODY = 65534
PATIENCE_SECONDS = 90


@dataclass
class Case:
    """`command` is split into words and run without a shell, so that Furrow meets the program itself.

    `given`, `around`, `ready` and `client` are shell scripts, and run without Furrow. In those, in `command`
    and in `files`, @HERE@ is the working folder and @PORT@ a free port of the loopback interface.
    """

    name: str
    command: str
    # The plain run must print this, or runs that all fail alike would pass.
    prints: str
    status: int = 0
    files: dict[str, str] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    # This runs once, and each run gets a copy of what it leaves in the working folder.
    given: str = ""
    # This gets the whole command, Furrow's part included, as "$@".
    around: str = ""
    # A server gets its client once `ready` succeeds, and SIGTERM after the client.
    ready: str = ""
    client: str = ""
    # The files that the program writes, which are compared too.
    writes: tuple[str, ...] = ()
    needs_root: bool = False
    needs_user_namespaces: bool = False
    # Root runs such a case as nobody, and Furrow with it.
    unprivileged: bool = False
    # Only a program that never calls the C library's malloc may turn this off.
    allocates: bool = True
    # Only a program that counts its threads and insists on one may turn this off.
    bears_listener: bool = True
    # Valgrind's count is comparable for a deterministic program of one process.
    counted: bool = False
    # `make test` runs these, so they need no package of the `real` job.
    quick: bool = False

    def __str__(self):
        return self.name


@pytest.fixture(scope="session")
def copies():
    """The installation and the servers, in a place that other users can reach, as a checkout may not be."""
    folder = Path(tempfile.mkdtemp(prefix="furrow-real-"))
    folder.chmod(0o755)
    shutil.copytree(os.environ["FURROW_PREFIX"], folder / "prefix", symlinks=True)
    if UNPACKED.exists():
        shutil.copytree(UNPACKED / "usr", folder / "usr", symlinks=True)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def trial(copies):
    folder = Path(tempfile.mkdtemp(dir=copies))
    folder.chmod(0o755)
    furrow = Furrow(copies / "prefix", folder, copies)
    yield Trial(furrow, copies)
    furrow.close()
    shutil.rmtree(folder, ignore_errors=True)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Trial:
    """The runs of one case. Each has the same paths, port and environment, which programs may print."""

    def __init__(self, furrow, copies):
        self.furrow = furrow
        self.here, self.original = furrow.folder / "work", furrow.folder / "original"
        self.port = free_port()
        # The caller's PATH could lead to other builds than Debian's.
        folders = [copies / folder for folder in SERVER_FOLDERS] + [f"/{each}" for each in SERVER_FOLDERS]
        self.env = furrow.plain_env | {"PATH": ":".join(map(str, [*folders, "/sbin", "/bin"])),
                                       "HOME": str(self.here), "TMPDIR": str(self.here)}
        self.user = {}

    def filled(self, text):
        return text.replace("@HERE@", str(self.here)).replace("@PORT@", str(self.port))

    def prepare(self, case):
        if case.needs_root and not ROOT:
            pytest.skip("needs root")
        if case.unprivileged and ROOT:
            self.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            os.chown(self.furrow.folder, NOBODY, NOBODY)
        self.env |= case.env
        self.furrow.run("mkdir", "--mode=755", self.here, **self.user)
        if case.needs_user_namespaces and self.script("unshare --map-root-user --mount true").returncode:
            pytest.skip("needs user namespaces")
        for name, text in case.files.items():
            (self.here / name).parent.mkdir(exist_ok=True)
            (self.here / name).write_text(self.filled(text))
        given = self.script(case.given)
        assert given.returncode == 0, f"the case could not be prepared: {given.stderr}"
        self.here.rename(self.original)

    def in_place(self):
        return ["env", "-i", "-C", self.here, *(f"{name}={value}" for name, value in self.env.items())]

    def script(self, text):
        return self.furrow.run(*self.in_place(), "sh", "-ec", self.filled(text), status=None,
                               timeout=PATIENCE_SECONDS, **self.user)

    def run(self, case, *launcher):
        """Returns all that can be seen of the program, as texts by name."""
        shutil.rmtree(self.here, ignore_errors=True)
        self.furrow.run("cp", "--archive", self.original, self.here)
        around = ["sh", "-ec", self.filled(case.around), "sh"] if case.around else []
        name, *arguments = shlex.split(self.filled(case.command))
        # sshd refuses to start without its whole path.
        program = name if "/" in name else shutil.which(name, path=self.env["PATH"])
        assert program, f"{name} is missing: run scripts/install-packages package test real"
        # Unlike pipes, files neither fill up nor stay open in the hands of a stray child.
        output, errors = self.furrow.fresh("output"), self.furrow.fresh("errors")
        with output.open("w") as stdout, errors.open("w") as stderr:
            process = self.furrow.spawn(*self.in_place(), *around, *launcher, program, *arguments,
                                        stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, **self.user)
        seen = {}
        try:
            if case.client:
                seen |= self.visit(case, process)
            seen["exit status"] = str(process.wait(PATIENCE_SECONDS))
        except subprocess.TimeoutExpired:
            seen["exit status"] = "none: it hangs"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            self.furrow.children.remove(process)
        written = {name: self.here / name for name in case.writes}
        for name, path in ({"standard output": output, "standard error": errors} | written).items():
            seen[name] = path.read_bytes().decode(errors="backslashreplace") if path.exists() else "no file"
        return seen

    def visit(self, case, server):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.script(case.ready).returncode:
            if server.poll() is not None:
                return {}
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(case.ready, PATIENCE_SECONDS)
            time.sleep(0.05)
        client = self.script(case.client)
        server.terminate()
        return {"client's exit status": str(client.returncode), "client's output": client.stdout,
                "client's errors": client.stderr}


def differences(plain, other):
    for name in plain | other:
        if plain.get(name) != other.get(name):
            sides = [repr(seen.get(name, "")).strip("'\"").split("\\n") for seen in (plain, other)]
            lines = list(difflib.unified_diff(*sides, n=0, lineterm=""))[2:14]
            yield "\n    ".join([f"{name} differs", *(line[:200] for line in lines)])


def valgrinds_count(trial, case):
    log = trial.furrow.fresh("valgrind")
    # Its clean-up of the C library at exit allocates, which the program by itself would not.
    trial.run(case, "valgrind", "--undef-value-errors=no", "--run-libc-freeres=no", f"--log-file={log}")
    counts = re.findall(r"total heap usage: ([\d,]+) allocs", log.read_text())
    assert len(counts) == 1, f"Valgrind did not count one process: {log.read_text()[-2000:]}"
    return int(counts[0].replace(",", ""))


def faults_of_trace(trial, case, trace):
    decoded = trial.furrow.run("babeltrace2", trace, "-c", "sink.utils.counter", "-p", "step=+0", status=None)
    if decoded.returncode or decoded.stderr:
        yield f"babeltrace2 exited with {decoded.returncode}: {decoded.stderr[-1000:]}"
        return
    gaps = re.findall(r"(\d+) Discarded (?:event|packet) message", decoded.stdout)
    if gaps != ["0", "0"]:
        yield f"babeltrace2 finds gaps in events and in packets: {gaps}"
    answer = trial.furrow("report", "--json", trace, status=None)
    if answer.returncode:
        yield f"furrow report exited with {answer.returncode}: {answer.stderr[-1000:]}"
        return
    report = json.loads(answer.stdout)
    for loss in ("discarded", "lost_packets", "has_unknown_losses", "damaged"):
        if report[loss]:
            yield f"the report has {loss} = {report[loss]}"
    if not report["event_count"]:
        yield "the report has no events"
    allocations = report.get("memory", {}).get("allocations", 0)
    if case.allocates and not allocations:
        yield "the report has no allocations"
    if case.counted:
        wanted = valgrinds_count(trial, case)
        if abs(allocations - wanted) > 20 + wanted / 100:
            yield f"the report has {allocations} allocations, and Valgrind counts {wanted}"


def without_furrows_lines(text):
    return re.sub(r"(?m)^furrow: .*\n", "", text)


def compare(trial, case):
    """Fails with the faults of all the ways, since which of them fail says much about the cause."""
    trial.prepare(case)
    plain = trial.run(case)
    assert plain["exit status"] == str(case.status) and any(case.prints in text for text in plain.values()), \
        f"the case does not work even without Furrow: {plain}"

    trace = trial.furrow.fresh("trace")
    recorded = trial.run(case, trial.furrow.command, "record", "-o", trace, *HELPERS, "--")
    recorded["standard error"] = without_furrows_lines(recorded["standard error"])
    changes = [f"recorded: {change}" for change in differences(plain, recorded)]

    if platform.machine() == "x86_64":
        # The limit keeps the trace small. Every hook still runs.
        options = ["--call=*", "--probe=*:*", "--min-duration=1ms"]
        calls = trial.furrow.fresh("calls")
        patched = trial.run(case, trial.furrow.command, "record", "-o", calls, *options, "--")
        patched["standard error"] = without_furrows_lines(patched["standard error"])
        changes += [f"with --call: {change}" for change in differences(plain, patched)]

    # The second library has tracepoints, so it starts the thread that listens for sessions.
    libraries = ["libfurrow.so.1"] + ["furrow/lttng/lib/liblttng-ust.so.1"] * case.bears_listener
    for library in (trial.furrow.prefix / "lib" / name for name in libraries):
        preloaded = trial.run(case, "env", f"LD_PRELOAD={library}")
        changes += [f"with {library.name}: {change}" for change in differences(plain, preloaded)]
    if changes:
        changes += [f"plainly again: {change}" for change in differences(plain, trial.run(case))]

    faults = changes + [f"trace: {fault}" for fault in faults_of_trace(trial, case, trace)]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
