"""Runs Furrow and LTTng through the same calls, and compares them within one run."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"
ROUNDS = 7


@dataclass
class Figure:
    name: str
    unit: str
    ours: float
    theirs: float | None = None
    peer: str = "LTTng"
    more_is_better: bool = False

    def __str__(self) -> str:
        def number(value: float) -> str:
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"

        line = f"{self.name:<52}{number(self.ours):>8} {self.unit:<9}"
        if self.theirs is None:
            return line.rstrip()
        line += f"{self.peer:>14} {number(self.theirs):>8}"
        if min(self.ours, self.theirs) <= 0:
            return line
        return line + f"{self.ours / self.theirs if self.more_is_better else self.theirs / self.ours:>9.2f}x"


def race(name: str, unit: str, ours: Callable[[], float], theirs: Callable[[], float], peer: str = "LTTng",
         rounds: int = ROUNDS) -> Figure:
    """The two take turns, and each gets its best round: noise only ever adds time."""
    pairs = [(ours(), theirs()) for _ in range(rounds)]
    return Figure(name, unit, min(pair[0] for pair in pairs), min(pair[1] for pair in pairs), peer)


class Tracer:
    """One tracer's environment, driven by lttng(1) command lines."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self.env = os.environ | {"LTTNG_HOME": str(folder), "LTTNG_UST_ALLOW_BLOCKING": "1"}
        self.names = 0

    def fresh(self, stem: str) -> Path:
        self.names += 1
        return self.folder / f"{stem}{self.names}"

    def run(self, *command: object) -> str:
        result = subprocess.run([str(word) for word in command], env=self.env, cwd=self.folder, text=True,
                                capture_output=True, check=False)
        if result.returncode != 0:
            raise RuntimeError(f"{result.args} exited with {result.returncode}: {result.stderr}")
        return result.stdout

    def seconds(self, *command: object) -> float:
        """The wall time of a command, whose output is thrown away."""
        start = time.perf_counter()
        subprocess.run([str(word) for word in command], env=self.env, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    def build(self, source: str, *flags: str, package: str | None = "lttng-ust") -> Path:
        program = self.fresh(Path(source).stem)
        found = self.run("pkg-config", "--cflags", "--libs", package).split() if package else []
        self.run("g++" if source.endswith(".cpp") else "gcc", "-O2", "-pthread", f"-I{PROGRAMS}",
                 PROGRAMS / source, "-o", program, *flags, *found)
        return program

    @contextlib.contextmanager
    def session(self, *rule: str, contexts: Sequence[str] = (), url: str = "",
                is_lossless: bool = True) -> Iterator[Path]:
        """A session of `bench:*`, with 16 MiB for each CPU. Yields the trace's folder."""
        trace = self.fresh("trace")
        self.run("lttng", "create", trace.name, f"--set-url={url}" if url else f"--output={trace}")
        try:
            self.run("lttng", "enable-channel", "-u", "main", "--subbuf-size=4M", "--num-subbuf=4",
                     *(["--blocking-timeout=inf"] if is_lossless else []))
            self.run("lttng", "enable-event", "-u", "-c", "main", "bench:*", *rule)
            for context in contexts:
                self.run("lttng", "add-context", "-u", "-t", context)
            self.run("lttng", "start")
            yield trace
        finally:
            self.run("lttng", "destroy", trace.name)

    def verify_and_remove(self, trace: Path, events: int) -> None:
        if events == 0 and not any(trace.rglob("metadata")):
            return
        counted = self.run("babeltrace2", trace, "-c", "sink.utils.counter", "-p", "step=+0")
        found = int(re.findall(r"(\d+) Event message", counted)[0])
        if found != events:
            raise RuntimeError(f"{trace} holds {found} events, not {events}")
        shutil.rmtree(trace)

    def collectors(self) -> list[int]:
        """The processes that move the current session's events to disk."""
        raise NotImplementedError

    def collector_seconds(self) -> float:
        """Their processor time so far."""
        return sum(int(task.read_text().split()[0]) for process in self.collectors()
                   for task in Path(f"/proc/{process}/task").glob("*/schedstat")) / 1e9


class Furrow(Tracer):
    def __init__(self, folder: Path, prefix: Path) -> None:
        super().__init__(folder)
        self.command = prefix / "bin" / "furrow"
        listing = self.run("sh", "-ec", 'eval "$("$0" env)"; env -0', self.command)
        self.env = dict(item.split("=", 1) for item in listing.split("\0") if item)

    def collectors(self) -> list[int]:
        status = self.run(self.command, "status", "--json")
        return [int(number) for number in re.findall(r'"collector_pid": *(\d+)', status)]


class Lttng(Tracer):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        if "furrow" in self.run("lttng", "--version"):
            raise RuntimeError("this shell has run `furrow env`, so LTTng is out of reach; use another")
        self.daemon = subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"], env=self.env,
                                       start_new_session=True)
        for _ in range(100):
            time.sleep(0.1)
            if self.daemon.poll() is not None:
                raise RuntimeError("lttng-sessiond did not start; stop the one that is running")
            with contextlib.suppress(RuntimeError):
                self.run("lttng", "--no-sessiond", "list")
                return

    def collectors(self) -> list[int]:
        return [int(number) for number in self.run("pgrep", "-g", self.daemon.pid).split()]

    def close(self) -> None:
        os.killpg(self.daemon.pid, signal.SIGTERM)
        self.daemon.wait()
