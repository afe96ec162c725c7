"""`furrow export --to parquet` runs this with the folder, and with KEY=VALUE for furrow.open()."""

import importlib
import os
import shutil
import signal
import sys
import time
import uuid
from pathlib import Path
from typing import Any
from urllib.parse import quote

import furrow
from furrow import _tables

GROUP_BYTES = 64 << 20
GROUPS_PER_FILE = 16


def say(text: str) -> None:
    printable = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    print(f"furrow: {printable}", file=sys.stderr)


class Progress:
    """One line on a terminal, once the work has taken a while."""

    def __init__(self) -> None:
        self.is_enabled = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self.due = time.monotonic() + 0.5
        self.is_shown = False

    def show(self, text: str) -> None:
        if self.is_enabled and time.monotonic() >= self.due:
            self.due, self.is_shown = time.monotonic() + 0.1, True
            print(f"\rfurrow: {text}\033[K", end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self.is_shown:
            print("\r\033[K", end="", file=sys.stderr, flush=True)


def folder_name(table: str, taken: set[str]) -> str:
    """One component of a path, which no reader of Parquet takes for hidden."""
    name = quote(table.replace(":", "."), safe="", errors="surrogateescape")[:200]
    if name[0] in "._":
        name = f"%{ord(name[0]):02X}{name[1:]}"
    if name in taken:
        name += f"-{len(taken)}"
    taken.add(name)
    return name


def write_table(table: furrow.Table, folder: Path, progress: Progress, place: str) -> int:
    """Returns the number of rows. Without any, it makes no folder."""
    arrow, parquet = importlib.import_module("pyarrow"), importlib.import_module("pyarrow.parquet")
    writer: Any = None
    pending: list[Any] = []
    rows = groups = 0

    def write_group() -> None:
        nonlocal writer, groups
        if groups % GROUPS_PER_FILE == 0:
            if writer:
                writer.close()
            folder.mkdir(exist_ok=True)
            file = folder / f"part-{groups // GROUPS_PER_FILE:05}.parquet"
            writer = parquet.ParquetWriter(file, pending[0].schema, compression="zstd")
        writer.write_table(arrow.Table.from_batches(pending))
        pending.clear()
        groups += 1

    for batch in table.batches():
        rows += batch.num_rows
        pending.append(batch)
        if sum(each.nbytes for each in pending) >= GROUP_BYTES:
            write_group()
        progress.show(f"{place}, {rows:,} rows")
    if pending:
        write_group()
    if writer:
        writer.close()
    return rows


def export(trace: furrow.Trace, target: Path) -> None:
    recorded = {
        prefix + name for name in _tables.recorded_events(trace._database) for prefix in ("", "event:")
    }
    names = [
        name for name in trace.tables if name not in trace._event_tables or name in recorded - {"events"}
    ]
    hidden = target.parent / f".furrow-{uuid.uuid4().hex}"
    progress = Progress()
    taken: set[str] = set()
    try:
        hidden.mkdir(parents=True)
        counts = [
            write_table(
                trace.table(name),
                hidden / folder_name(name, taken),
                progress,
                f"table {place} of {len(names)}",
            )
            for place, name in enumerate(names, 1)
        ]
        hidden.rename(target)
    finally:
        progress.erase()
        shutil.rmtree(hidden, ignore_errors=True)
    say(f"wrote {sum(counts):,} rows in {sum(map(bool, counts))} tables to {target}")


def open_trace(words: list[str]) -> furrow.Trace:
    options: dict[str, Any] = {}
    for key, _, value in (word.partition("=") for word in words):
        if key in ("filter", "begin", "end", "sysroot", "utc"):
            options[key] = key == "utc" or value
        else:
            options.setdefault(key, []).append(int(value) if key == "pid" else value)
    return furrow.open(**options, allow_damage=True, warn=False)


def main(folder: str, *words: str) -> int:
    try:
        has_pyarrow = hasattr(importlib.import_module("pyarrow").RecordBatchReader, "from_stream")
    except ImportError:
        has_pyarrow = False
    if not has_pyarrow:
        say(
            f"error: --to parquet needs pyarrow 15 or later, which {sys.executable} lacks; "
            "install it with pip or conda, or put a python3 that has it first on the PATH"
        )
        return 1
    try:
        trace = open_trace(list(words))
        if trace.hosts or len(trace._event_tables) > 1 or not trace.damage:
            export(trace, Path(folder).resolve())
    except (furrow.Error, OSError) as error:
        say(f"error: {error}")
        return 1
    for line in trace.warnings:
        say(f"warning: {line}")
    for line in trace.damage:
        say(f"error: {line}")
    return 1 if trace.damage else 0


def stop(number: int, frame: object) -> None:
    raise KeyboardInterrupt(number)


if __name__ == "__main__":
    for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, stop)
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt as interruption:
        signal.signal(interruption.args[0], signal.SIG_DFL)
        signal.raise_signal(interruption.args[0])
