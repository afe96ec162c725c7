"""What the tests of names and lines share."""

import subprocess

from harness import PROGRAMS
from scripted_traces import report


def marks_of(source):
    """The number of each line that ends in `// MARK word`, by that word."""
    lines = enumerate((PROGRAMS / source).read_text().splitlines(), 1)
    return {line.split()[-1]: number for number, line in lines if "// MARK" in line}


def record_memory(furrow, *command):
    return furrow.record(*command, options=["--memory"])[0]


def own_leaks(furrow, trace, *options):
    """The stack of each leak, by its size."""
    leaks = report(furrow, "memory", trace, *options)["leaks"]
    return {leak["bytes"]: leak["stack"] for leak in leaks if not leak["kept_by_runtime"]}


def build_rust(furrow, source, *flags):
    # In the caller's environment, since rustup finds its compilers by $HOME.
    program = furrow.fresh("rust")
    subprocess.run(["rustc", *flags, PROGRAMS / source, "-o", program], cwd=furrow.folder, check=True)
    return program
