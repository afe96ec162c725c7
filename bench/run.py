"""Usage: run.py PREFIX [GROUP]...  Measures an installed Furrow beside its peers."""

import importlib
import sys
import tempfile
from pathlib import Path

from harness import Furrow, Lttng

# Each is a module here, whose measure(furrow, lttng) yields figures.
GROUPS = [
    "events",
    "latency",
    "footprint",
    "sessions",
    "unmodified",
    "heap",
    "deployment",
    "reading",
    "reports",
    "profiles",
    "questions",
    "frames",
    "fleet",
    "scaling",
]


def main(prefix: Path, groups: list[str]) -> None:
    for group in groups:
        if group not in GROUPS:
            sys.exit(f"unknown group {group!r}; there are {', '.join(GROUPS)}")
    with tempfile.TemporaryDirectory(prefix="furrow-bench-") as folder:
        furrow, lttng = Furrow(Path(folder) / "furrow", prefix), Lttng(Path(folder) / "lttng")
        try:
            for group in groups:
                print(f"\n{group}")
                for figure in importlib.import_module(group).measure(furrow, lttng):
                    print(f"  {figure}", flush=True)
        finally:
            lttng.close()


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or GROUPS)
