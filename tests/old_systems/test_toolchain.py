"""What `run` has set up is really the older system. It puts the compilers and CMake on the PATH."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from harness import REPOSITORY, Furrow
from scripted_traces import report

PROGRAM = """
#include <furrow/trace.h>
#include <gnu/libc-version.h>
#include <stdlib.h>

void* volatile kept;
__attribute__((noinline)) void leak(void) { kept = malloc(4711); kept = NULL; }

int main(void) {
    FURROW_EVENT("system:versions", (glibc, gnu_get_libc_version()), (gcc, __GNUC__));
    leak();
}
"""
VERSIONS = 'system:versions: { glibc = "2.28", gcc = 11 }'


@pytest.fixture
def furrow(tmp_path):
    (tmp_path / "shop.c").write_text(PROGRAM)
    with closing(Furrow(Path(os.environ["FURROW_PREFIX"]), tmp_path, tmp_path)) as driver:
        yield driver


def test_a_program_is_recorded_under_all_helpers(furrow):
    program = furrow.build(furrow.folder / "shop.c", "-finstrument-functions", package="furrow")
    helpers = ["--memory", "--locks", "--functions", "--libraries", "--profile"]
    trace, _ = furrow.record(program, options=helpers)
    assert '{ glibc = "2.28", gcc = 11 }' in furrow("view", "-e", "system:versions", trace).stdout
    assert "leak();" in furrow("view", "--calls", "-x", "*", trace).stdout
    [leak] = [group for group in report(furrow, "memory", trace)["leaks"] if not group["kept_by_runtime"]]
    assert leak["bytes"] == 4711 and [frame["function"] for frame in leak["stack"][:2]] == ["leak", "main"]


def test_fetch_content(furrow):
    assert furrow.run("cmake", "--version").stdout.startswith("cmake version 3.22.")
    (furrow.folder / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.22)
        project(Shop C)
        include(FetchContent)
        FetchContent_Declare(Furrow SOURCE_DIR {REPOSITORY})
        FetchContent_MakeAvailable(Furrow)
        add_executable(shop shop.c)
        target_link_libraries(shop PRIVATE Furrow::furrow)"""
    )
    alone = {"LD_LIBRARY_PATH": "", "CPATH": "", "LIBRARY_PATH": "", "CC": "gcc", "CXX": "g++"}
    furrow.run("cmake", "-G", "Ninja", "-B", "build", env=alone)
    furrow.run("cmake", "--build", "build", env=alone, timeout=600)
    with furrow.session(("enable-event", "system:*"), create=["--no-context"]) as trace:
        furrow.run("build/shop", env=alone)
    assert furrow.events(trace) == [VERSIONS]
