"""Includes run one way. The order of the folders is that of the table in docs/architecture.md."""

import functools
import graphlib
import re
from collections import defaultdict
from pathlib import Path

from harness import REPOSITORY

OPENING = (REPOSITORY / "docs/architecture.md").read_text().split("\n## ")[0]
CELLS = re.findall(r"^\| (`.*?) \|", OPENING, re.M)
LAYERS = [Path(name) for cell in CELLS for name in re.findall(r"`(.*?)`", cell)]


@functools.cache
def includes():
    """Each file of the product with each of the project's files that it includes."""
    pairs = []
    for file in (file for top in ("include", "src", "python") for file in (REPOSITORY / top).rglob("*")):
        if file.suffix not in (".c", ".h", ".cpp", ".hpp"):
            continue
        folders = file.parent, REPOSITORY / "src", REPOSITORY / "include"
        for name in re.findall(r'^\s*#\s*include\s*[<"](.*?)[>"]', file.read_text(), re.M):
            if found := next(filter(Path.is_file, (folder / name for folder in folders)), None):
                pairs.append((file.relative_to(REPOSITORY), found.resolve().relative_to(REPOSITORY)))
    assert len(pairs) > 500
    return pairs


def rank(file):
    listed = [folder for folder in file.parents if folder in LAYERS]
    assert listed, f"docs/architecture.md does not list the folder of {file}"
    return LAYERS.index(listed[0])


def part_of(file):
    """A folder without a build file of its own only sorts the files of the one around it."""
    return next(
        folder
        for folder in file.parents
        if folder in LAYERS or (REPOSITORY / folder / "CMakeLists.txt").exists()
    )


def test_each_folder_includes_only_those_above_it():
    assert [f"{file} includes {header}" for file, header in includes() if rank(header) > rank(file)] == []


def test_no_folders_include_each_other():
    uses = defaultdict(set)
    for file, header in includes():
        if part_of(header) != part_of(file):
            uses[part_of(file)].add(part_of(header))
    # It raises an error that lists the cycle.
    graphlib.TopologicalSorter(uses).prepare()
