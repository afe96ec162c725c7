"""The ways in which another project's build gets Furrow."""

import re
import shutil

from documents import PAGES, blocks_of, write_files
from harness import PROGRAMS, REPOSITORY, not_sanitized

pytestmark = not_sanitized
PLAIN_LOADER = {"LD_LIBRARY_PATH": "", "CPATH": "", "LIBRARY_PATH": ""}


def build_project(furrow, rest, *options, sources="shop.c", env=PLAIN_LOADER):
    """Returns its program. By default that is the README's."""
    write_files(PAGES[0], furrow.folder)
    start = f"cmake_minimum_required(VERSION 3.16)\nproject(Shop C)\nadd_executable(shop {sources})\n"
    (furrow.folder / "CMakeLists.txt").write_text(start + rest)
    furrow.run("cmake", "-G", "Ninja", "-B", "build", *options, env=env)
    furrow.run("cmake", "--build", "build", env=env, timeout=280)
    return furrow.folder / "build" / "shop"


def check_orders(furrow, program):
    """In a session, so that the program finds its library by itself."""
    with furrow.session(("enable-event", "shop:order")) as trace:
        furrow.run(program, env=PLAIN_LOADER)
    assert len(furrow.events(trace)) == 100


def test_find_package(furrow):
    rest = "find_package(Furrow 0.1 REQUIRED)\ntarget_link_libraries(shop PRIVATE Furrow::furrow)"
    alone = PLAIN_LOADER | {"CMAKE_PREFIX_PATH": str(furrow.prefix)}
    check_orders(furrow, build_project(furrow, rest, env=alone))


def test_find_package_for_a_static_program(furrow):
    rest = "find_package(Furrow 0.1 REQUIRED)\ntarget_link_libraries(shop PRIVATE Furrow::static -static)"
    alone = PLAIN_LOADER | {"CMAKE_PREFIX_PATH": str(furrow.prefix)}
    check_orders(furrow, build_project(furrow, rest, env=alone))


def test_pkg_config(furrow):
    write_files(PAGES[0], furrow.folder)
    furrow.run("sh", "-c", "cc shop.c -o shop $(pkg-config --cflags --libs furrow)", env=PLAIN_LOADER)
    check_orders(furrow, "./shop")


def test_fetch_content_builds_the_runtime_alone(furrow):
    origin = furrow.folder / "origin"
    for name in ("cmake", "include", "src"):
        shutil.copytree(REPOSITORY / name, origin / name)
    shutil.copy(REPOSITORY / "CMakeLists.txt", origin)
    commit = "git init -qb main && git add . && git -c user.name=test -c user.email= commit -qm test"
    furrow.run("sh", "-c", f"cd origin && {commit}")
    (recipe,) = [
        block.text for block in blocks_of(REPOSITORY / "docs/instrumenting.md") if block.language == "cmake"
    ]
    compilers = PLAIN_LOADER | {"CC": "clang", "CXX": "clang++"}
    strict = "-DCMAKE_{}_FLAGS=-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror"
    options = [f"-DFURROW_URL=file://{origin}", "-DCMAKE_BUILD_TYPE=Debug", *map(strict.format, ("C", "CXX"))]
    check_orders(furrow, build_project(furrow, recipe, *options, env=compilers))
    furrow.run("cmake", "--install", "build", "--prefix", "installed")
    assert {path.name[:14] for path in (furrow.folder / "installed").glob("*/*")} == {"libfurrow.so.1"}

    built = furrow.folder / "build"
    assert not re.findall(
        r"(?m)^\w+_DIR:PATH=.*", (built / "CMakeCache.txt").read_text().replace("FETCHCONTENT_", "-")
    )
    (library,) = built.glob("_deps/furrow-build/lib/*.so")
    needed = re.findall(r"NEEDED +(\S+)", furrow.run("objdump", "-p", library).stdout)
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]


def test_a_project_that_finds_lttng(furrow):
    rest = f"""find_package(LTTngUST 2.13 REQUIRED)
               target_include_directories(shop PRIVATE {PROGRAMS})
               target_link_libraries(shop PRIVATE LTTng::UST)"""
    program = build_project(furrow, rest, sources=f"{PROGRAMS}/kinds.c {PROGRAMS}/kinds_provider.c")
    with furrow.session(("enable-event", "kinds:enter"), create=["--no-context"]) as trace:
        furrow.run(program, env=PLAIN_LOADER)
    assert furrow.events(trace) == ["kinds:enter: { id = 1 }"]


def test_another_distribution_is_told_what_to_install(furrow):
    tools = furrow.fresh("bin")
    tools.mkdir()
    for name in ("dirname", "uname"):
        (tools / name).symlink_to(shutil.which(name))
    listed = furrow.run(REPOSITORY / "scripts/install-packages", "build", env={"PATH": str(tools)}).stderr
    assert "cmake" in listed and "libfmt-dev" in listed and "valgrind" not in listed
