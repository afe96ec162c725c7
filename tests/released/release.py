"""Looks at an installation in the same way when a release is frozen and when later ones are held to it."""

import json
import shlex

# Only Furrow's own libraries use these, and all come from one release.
PRIVATE = ("furrow_adapter_", "furrow_helper_", "furrow_soname0_", "FURROW_PRIVATE_", "furrow_memory_set_")
PRIVATE_LIBRARIES = ("libfurrow-hooks.", "libfurrow-limited-functions.")


def libraries(furrow):
    """Paths under lib/, by the names that programs ask for."""
    top = furrow.prefix / "lib"
    found = [*top.glob("libfurrow*.so.?")]
    found += [each for each in top.glob("furrow/**/*.so.?") if not each.is_symlink()]
    found = [each for each in found if not each.name.startswith(PRIVATE_LIBRARIES)]
    return sorted(str(each.relative_to(top)) for each in found)


def exports(furrow, library):
    """The symbols' names, with their versions and, for data, their sizes."""
    path = furrow.prefix / "lib" / library
    listing = furrow.run("nm", "--dynamic", "--defined-only", "--format=posix", path)
    rows = [line.split() for line in listing.stdout.splitlines()]
    return sorted(name if kind in "TWiA" else f"{name}[{int(rest[-1], 16)}]"
                  for name, kind, *rest in rows if not name.startswith(PRIVATE))


def binaries(furrow, release):
    """What abidw and abidiff look at, by the name of its baseline. The library is stripped, and its types
    come from the headers, so that the compiler and the options that built it make no difference."""
    library, types = furrow.fresh("library"), furrow.fresh("types")
    furrow.run("strip", "--strip-debug", "-o", library, furrow.prefix / "lib/libfurrow.so.1")
    furrow.run("g++", "-std=c++17", "-g", "-shared", "-fPIC", f"-ffile-prefix-map={release}/=",
               f"-I{furrow.prefix}/include", f"-I{furrow.prefix}/lib/furrow/lttng/include",
               "-o", types, release / "types.cpp")
    return {"libfurrow.abi": library, "types.abi": types}


def build_program(furrow, release, language, *flags):
    return furrow.build(f"-x{language}", f"-ffile-prefix-map={release}/=", *flags, release / "program.c",
                        compiler="gcc" if language == "c" else "g++", name="program")


def events_of_program(furrow, release, language, *flags):
    trace, _ = furrow.record(build_program(furrow, release, language, *flags),
                             options=["--no-context", "-t", "$app.shop:user"])
    return furrow.events(trace, "--fields=loglevel")


def unpack(furrow, release):
    furrow.run("tar", "--extract", "--no-same-owner", "--file", release / "stored.tar.xz")


def output_of(furrow, command):
    """The parsed JSON or the lines that `furrow COMMAND` prints. FOLDER stands for the working folder."""
    result = furrow(*shlex.split(command.replace("FOLDER", str(furrow.folder))))
    text = result.stdout.replace(str(furrow.folder), "FOLDER")
    if "--json" in command:
        return json.loads(text)
    return [json.loads(line) if "jsonl" in command else line for line in text.splitlines()]


def read_json(path):
    return json.loads(path.read_text())
