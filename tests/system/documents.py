"""The blocks of the manual, and a folder in which their commands can run."""

import re
import shutil
import textwrap
from collections import namedtuple

from harness import REPOSITORY, eventually

PAGES = [
    REPOSITORY / "README.md",
    REPOSITORY / "CHANGELOG.md",
    REPOSITORY / "CONTRIBUTING.md",
    *sorted((REPOSITORY / "docs").glob("*.md")),
]

Block = namedtuple("Block", "language text given is_run")


def blocks_of(page):
    fence = r"(?:<!-- (not run|given): ([^\n]*) -->\n)?^( *)```(\w*)\n(.*?)^\3```"
    return [
        Block(language, textwrap.dedent(text), note if kind == "given" else "", kind != "not run")
        for kind, note, _, language, text in re.findall(fence, page.read_text(), re.M | re.S)
    ]


def write_files(page, folder):
    """Those blocks whose first line is a comment with a file's name."""
    for block in blocks_of(page):
        if name := re.match(r"(?://|#) (\w+\.\w+)\n", block.text):
            (folder / name[1]).write_text(block.text)


def script_of(page):
    return "".join(
        f"{block.given}\n{block.text}" for block in blocks_of(page) if block.language == "sh" and block.is_run
    )


def set_stage(furrow):
    """The programs that the examples name; `server` is running."""
    for name in ("shop", "server", "program"):
        shutil.copy(furrow.build("documented.c", package="furrow"), furrow.folder / name)
    write_files(PAGES[0], furrow.folder)
    furrow.spawn("./server", "forever")
    eventually(lambda: "shop:order" in furrow("list", "-u").stdout)


def run_script(furrow, script, *wrapper, **options):
    """Any command that fails ends it, also in the middle of `a && b`."""
    checked = re.sub(r"(?m)^(.* && [^#\n]*[^#\\\n ]) *(#.*)?$", r"\1 || exit", script)
    return furrow.run(*wrapper, "bash", "-e", "-o", "pipefail", "-x", "-c", checked + "\nwait", **options)
