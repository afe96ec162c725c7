"""Records programs/scenes.c."""

from pathlib import Path

from harness import PROGRAMS, SANITIZERS, Furrow

HOSTILE = b'</script><img src=x onerror=alert(1)><!--\xff"@furrow_data@'
ODD = '"<img src=x onerror=alert(1)>;odd"'
# The sanitizer has an allocator of its own, and objects to a variable that two helpers both define.
HELPERS = ["--functions", "--roctx"] + ([] if SANITIZERS else ["--locks", "--memory"])


def record(furrow: Furrow, *words: object, helpers: list[str] = HELPERS) -> Path:
    program = furrow.build(
        "scenes.c",
        "-finstrument-functions",
        "-finstrument-functions-exclude-file-list=include/furrow",
        package="furrow",
    )
    options = [*helpers, "--lossless", "--context=procname"]
    # The program leaks on purpose.
    return furrow.record(program, *words, options=options, env={"LSAN_OPTIONS": "detect_leaks=0"})[0]


def line_of(text: str) -> int:
    lines = (PROGRAMS / "scenes.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def record_interleaved(furrow: Furrow) -> Path:
    program = furrow.build("interleaved.cpp", "-std=c++20", package="furrow")
    return furrow.record(program, options=["--locks", "--memory"])[0]
