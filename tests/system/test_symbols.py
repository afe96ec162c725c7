"""Names and lines from binaries as different tools build, split, compress and file them."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import PROGRAMS, not_sanitized
from scripted_traces import report, stacks
from symbolized import build_rust, marks_of, own_leaks, record_memory

pytestmark = not_sanitized

MARKS = marks_of("seating.cpp")
RIGHT = [(name, MARKS[name]) for name in ("reserve_seats", "open_hall", "main", "add_seats", "open_balcony")]


def build(furrow, *flags, compiler="g++", link=()):
    """Leaves any .dwo files in the folder `objects`."""
    objects = furrow.folder / "objects"
    objects.mkdir(exist_ok=True)
    for name in "FIRST", "SECOND":
        source = PROGRAMS / "seating.cpp"
        furrow.run(compiler, "-O2", "-g", *flags, f"-D{name}", "-c", source, "-o", f"objects/{name}.o")
    program = furrow.folder / "seating"
    furrow.run(compiler, *link, "-o", program, "objects/FIRST.o", "objects/SECOND.o")
    return program


def look(furrow, trace, *options):
    """The frames of the two leaks, and the kinds of the problems."""
    memory = report(furrow, "memory", trace, *options)
    leaks = {leak["bytes"]: leak["stack"] for leak in memory["leaks"]}
    frames = leaks.get(7001, [])[:3] + leaks.get(7000, [])[:2]
    places = [(frame["function"].split("(")[0], frame["line"]) for frame in frames]
    assert all(Path(frame["file"]).name == "seating.cpp" for frame in frames if places == RIGHT)
    return places, [problem["kind"] for problem in memory["binary_problems"]]


def warnings_of(furrow, trace, *options):
    return "\n".join(report(furrow, "memory", trace, *options)["warnings"])


def move(source, folder, name=None):
    folder.mkdir(parents=True, exist_ok=True)
    return source.rename(folder / (name or source.name))


def spoil(furrow, binary, section):
    listing = furrow.run("readelf", "--wide", "--sections", binary).stdout
    offset, size = (
        int(word, 16) for word in re.search(rf" {section} +\w+ +\w+ (\w+) (\w+)", listing).groups()
    )
    with binary.open("r+b") as file:
        file.seek(offset + 24)
        file.write(b"\xff" * (size - 24))


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize(
    "compiler, flags",
    [("g++", []), ("g++", ["-ffunction-sections", "-gdwarf-4"]), ("clang++", ["-ffunction-sections"])],
)
def test_code_that_the_linker_dropped_has_no_lines(furrow, compiler, flags, linker):
    program = build(furrow, *flags, compiler=compiler, link=["-Wl,--gc-sections", f"-fuse-ld={linker}"])
    assert "unused_1" not in furrow.run("nm", program).stdout
    assert look(furrow, record_memory(furrow, program)) == (RIGHT, [])


@pytest.mark.parametrize(
    "compiler, flags, packager",
    [
        ("g++", ["-gdwarf-4"], "dwp"),
        ("g++", ["-gdwarf-4", "-fno-reorder-blocks-and-partition", "-fdebug-types-section"], "dwp"),
        ("g++", ["-gdwarf-5", "-fno-reorder-blocks-and-partition"], None),
        ("g++", ["-gdwarf-5", "-fdebug-types-section", "-Wa,--compress-debug-sections=zstd"], None),
        ("clang++", ["-gdwarf-4", "-fsplit-dwarf-inlining"], "llvm-dwp"),
        ("clang++", ["-gdwarf-5"], "llvm-dwp"),
    ],
)
def test_split_dwarf(furrow, compiler, flags, packager):
    program = build(furrow, "-gsplit-dwarf", *flags, compiler=compiler)
    trace = record_memory(furrow, program)
    assert look(furrow, trace) == (RIGHT, [])
    package = Path(f"{program}.dwp")
    if packager:
        furrow.run(packager, "-o", package, "objects/FIRST.dwo", "objects/SECOND.dwo")
    move(furrow.folder / "objects", furrow.folder / "kept/deep")
    if packager:
        assert look(furrow, trace) == (RIGHT, [])
        package = move(package, furrow.folder / "packages/deep", "other.dwp")
        assert look(furrow, trace, "--symbols", package) == (RIGHT, [])
        assert look(furrow, trace, "--symbols=packages") == (RIGHT, [])
    assert look(furrow, trace, "--symbols=kept") == (RIGHT, [])
    assert re.search(r"objects/\w+\.dwo is missing", warnings_of(furrow, trace))


def test_the_split_dwarf_of_another_build_is_not_used(furrow):
    program = build(furrow, "-gsplit-dwarf")
    trace = record_memory(furrow, program)
    old = move(program, furrow.folder / "old")
    build(furrow, "-gsplit-dwarf", "-O1", "-Dadd_seats=renamed")
    places, problems = look(furrow, trace, "--symbols", old)
    assert "renamed" not in dict(places) and problems == ["incomplete"]


@pytest.mark.parametrize("kind", ["packed", "unpacked"])
def test_rusts_split_dwarf(furrow, kind):
    program = build_rust(furrow, "pantry.rs", "-g", "-O", "-Ccodegen-units=4", f"-Csplit-debuginfo={kind}")
    leaks = own_leaks(furrow, record_memory(furrow, program))
    assert sorted((Path(stack[0]["file"]).name, stack[0]["line"]) for stack in leaks.values()) == [
        ("pantry.rs", line) for line in marks_of("pantry.rs").values()
    ]


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(furrow, method):
    program = build(furrow, link=[f"-Wl,--compress-debug-sections={method}"])
    trace = record_memory(furrow, program)
    assert look(furrow, trace) == (RIGHT, [])
    spoil(furrow, program, r"\.z?debug_info")
    assert f"{program}: the section .debug_info " in warnings_of(furrow, trace)
    assert ("open_balcony", None) in look(furrow, trace)[0]


def test_mini_debug_info(furrow):
    program = build(furrow, link=["-Wl,--export-dynamic-symbol=main"])
    # As Fedora does, this keeps only the symbols that the binary does not export.
    furrow.run("objcopy", "--only-keep-debug", program, "mini")
    furrow.run("objcopy", "--strip-debug", "--strip-symbol=main", "mini")
    furrow.run("xz", "mini")
    furrow.run("objcopy", "--strip-all", "--add-section=.gnu_debugdata=mini.xz", program)
    trace = record_memory(furrow, program)
    assert [frame["function"] for frame in own_leaks(furrow, trace)[7000][:2]] == [
        "open_balcony(int)",
        "main",
    ]
    spoil(furrow, program, r"\.gnu_debugdata")
    assert f"{program}: the section .gnu_debugdata has damaged xz data" in warnings_of(furrow, trace)


def test_dwarf_that_dwz_has_shared(furrow):
    program = build(furrow)
    furrow.run(
        "dwz", "--relative", "--multifile=common.debug", program, shutil.copy(program, f"{program}-twin")
    )
    trace = record_memory(furrow, program)
    assert look(furrow, trace) == (RIGHT, [])
    move(furrow.folder / "common.debug", furrow.folder / "kept/.dwz")
    assert look(furrow, trace, "--symbols=kept") == (RIGHT, [])
    assert "common.debug, which is missing" in warnings_of(furrow, trace)


@pytest.mark.parametrize(
    "flags", [[], ["-s", "-fcf-protection", "-Wl,-z,ibtplt"], ["-fuse-ld=lld"], ["-fuse-ld=gold"]]
)
def test_a_function_whose_address_is_an_entry_of_the_plt(furrow, flags):
    words = "comparing.c", "-finstrument-functions"
    library = furrow.build(*words, "-DLIBRARY", "-shared", "-fPIC", package=None, name="libweights.so")
    program = furrow.build(*words, "-fno-pie", "-no-pie", "-rdynamic", *flags, library, package=None)
    profile = report(furrow, "functions", furrow.record(program, options=["--functions"])[0])
    calls = {stack: node["calls"] for stack, node in stacks(profile).items()}
    assert calls == {"main": 1, "main;by_weight": 1, "main;by_weight;weigh": 2}


@pytest.mark.parametrize("change", ["-Dadd_seats=add_chair", "-O0"])
def test_a_rebuilt_binary_without_a_build_id(furrow, change):
    no_id = ["-Wl,--build-id=none"]
    program = build(furrow, link=no_id)
    trace = record_memory(furrow, program)
    assert look(furrow, trace) == (RIGHT, [])
    old = move(program, furrow.folder / "old")
    build(furrow, change, link=no_id)
    for options in [], ["--symbols=objects"]:
        places, problems = look(furrow, trace, *options)
        assert problems == ["stale"] and places[0][0].startswith("seating+0x")
    renamed = shutil.copy(old, furrow.folder / "seating.old")
    for given in old, "old", ".", renamed:
        assert look(furrow, trace, "--symbols", given) == (RIGHT, [])
    os.utime(old)
    assert look(furrow, trace, "--symbols=old") == (RIGHT, ["unverified"])


def test_an_older_build_that_is_moved_into_place_is_doubted(furrow):
    no_id = ["-Wl,--build-id=none"]
    older = move(build(furrow, "-Dadd_seats=add_chair", link=no_id), furrow.folder / "older")
    program = build(furrow, link=no_id)
    trace = record_memory(furrow, program)
    older.rename(program)
    assert look(furrow, trace)[1] == ["unverified"]
    assert re.search("Warning: .* no build id", furrow("report", trace).stdout)


def test_a_binary_that_is_rebuilt_between_two_runs(furrow):
    no_id = ["-Wl,--build-id=none"]
    newer = move(build(furrow, "-Dadd_seats=add_chair", link=no_id), furrow.folder / "newer")
    build(furrow, link=no_id)
    trace = record_memory(furrow, "sh", "-c", f"./seating; sleep 0.1; cp {newer} seating; ./seating")
    leaks = report(furrow, "memory", trace)["leaks"]
    names = sorted(leak["stack"][0]["function"] for leak in leaks if leak["bytes"] == 7000)
    assert re.fullmatch(r"add_chair seating\+0x\w+", " ".join(names))


def test_folders_are_searched_at_any_depth(furrow):
    program = build(furrow)
    furrow.run("objcopy", "--only-keep-debug", program, "parts")
    furrow.run("strip", program)
    trace = record_memory(furrow, program)
    store = furrow.folder / "store"
    move(furrow.folder / "parts", store / "1.0/debug", "any-name")
    move(build(furrow, "-O1"), store / "0.9/bin")
    (store / "circle").symlink_to(store)
    os.mkfifo(store / "pipe")
    assert look(furrow, trace, "--symbols=store") == (RIGHT, [])


def test_a_listing_as_an_editor_saves_it(furrow):
    program = build(furrow)
    listing = furrow.run("nm", "--defined-only", program).stdout
    furrow.run("strip", program)
    trace = record_memory(furrow, program)
    (furrow.folder / "map").write_text(listing, encoding="utf-8-sig", newline="\r\n")
    assert own_leaks(furrow, trace, "--symbols=map")[7000][0]["function"] == "open_balcony(int)"
    (furrow.folder / "map").write_text(listing, encoding="utf-16")
    assert "map is in UTF-16" in furrow("report", "--symbols=map", trace, status=1).stderr
