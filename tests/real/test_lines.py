"""Furrow gives real programs' instructions the lines that llvm-symbolizer and addr2line give them."""

import json
import random
import re
from pathlib import Path

import pytest

from comparison import copies, trial  # noqa: F401
from harness import REPOSITORY
from scripted_traces import Script
from symbolized import build_rust

SAMPLE_SIZE = 3000
BASE = 0x5555_0000_0000
# Furrow's compiler of filters is the program, with as many templates and inlined calls as C++ usually has.
SOURCES = ["filter/parser.cpp", "filter/compiler.cpp", "text/printable.cpp", "text/quantity.cpp"]
DROPPING = "-ffunction-sections -Wl,--gc-sections"


def build(furrow, compiler, flags):
    """A shared library that exports one function, so that the linker may drop all that this does not use."""
    (furrow.folder / "root.cpp").write_text(
        '#include "filter/compiler.hpp"\n'
        '[[gnu::visibility("default")]] auto root(const char* text) { return furrow::filter::compile(text); }'
    )
    sources = ["root.cpp", *(REPOSITORY / "src" / source for source in SOURCES)]
    common = "-std=c++20 -O2 -g -shared -fPIC -fvisibility=hidden -w".split()
    folders = [f"-I{REPOSITORY}/{folder}" for folder in ("src", "include")]
    furrow.run(compiler, *common, *flags.split(), *folders, *sources, "-o", "program", timeout=600)
    return furrow.folder / "program"


def sample_calls(furrow, binary):
    """The last byte of some call instructions, which is what a return address is looked up by."""
    listing = furrow.run("objdump", "--disassemble", "--no-show-raw-insn", "--section=.text", binary).stdout
    calls = [int(after, 16) - 1 for after in re.findall(r"\t(?:call|blr?)\s.*\n(?= *(\w+):\t)", listing)]
    assert len(calls) > 200
    return sorted(random.Random(0).sample(calls, min(len(calls), SAMPLE_SIZE)))


def place(text):
    """Line 0 is as good as none, whichever file a tool names for it."""
    match = re.search(r"([^/ ]+):([1-9]\d*)(?: \(discriminator \d+\))?$", text)
    return match and f"{match[1]}:{match[2]}"


def furrows_places(furrow, binary, addresses):
    """For each address, the place of each frame, innermost first."""
    script = Script(contexts=("vpid", "vtid", "ip"))
    script.add(0, "lttng_ust_statedump:bin_info", baddr=BASE, memsz=1 << 30, path=str(binary), is_pic=1)
    for time, address in enumerate(addresses, 1):
        script.add(time, "real:call", ip=BASE + address + 1)
    trace = script.write(furrow.fresh("trace"))
    listing = furrow(
        "view", "--format=jsonl", "--debug-info", "-e", "real:call", f"--symbols={binary}", trace
    ).stdout
    fields = [json.loads(line)["context"]["debug_info"] for line in listing.splitlines()]
    return [
        [place(text) for text in [*re.findall(r" at (\S*)(?:; |$)", each.get("inlined", "")), each["src"]]]
        for each in fields
    ]


def tools_places(furrow, tool, binary, addresses):
    style = ["--output-style=GNU", "--functions=none"] if tool == "llvm-symbolizer" else []
    words = "".join(f"{address:#x}\n" for address in addresses)
    listing = furrow.run(tool, *style, "-a", "-i", "-e", binary, input=words, timeout=600).stdout
    return [
        [place(line) for line in answer.splitlines()] for answer in re.split(r"(?m)^0x\w+\n", listing)[1:]
    ]


def compare(furrow, binary, reference=None):
    """`reference` is the same code with debug information that the tools can read."""
    addresses = sample_calls(furrow, binary)
    ours = furrows_places(furrow, binary, addresses)
    llvms, gnus = (
        tools_places(furrow, tool, reference or binary, addresses)
        for tool in ("llvm-symbolizer", "addr2line")
    )
    assert len(ours) == len(llvms) == len(gnus) == len(addresses)
    assert sum(places[0] is not None for places in ours) > len(addresses) / 2
    # The two tools do not always agree with each other.
    wrong = [
        f"{address:#x}: {own}, where llvm-symbolizer has {llvm} and addr2line {gnu}"
        for address, own, llvm, gnu in zip(addresses, ours, llvms, gnus)
        if own not in (llvm, gnu)
    ]
    assert not wrong, f"{len(wrong)} of {len(addresses)} differ:\n" + "\n".join(wrong[:10])


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("g++", DROPPING),
        ("g++", f"{DROPPING} -gdwarf-4 -fuse-ld=gold"),
        ("g++", "-flto"),
        ("clang++", f"{DROPPING} -fuse-ld=lld"),
    ],
    ids=["bfd", "gold", "lto", "lld"],
)
def test_lines_of_a_library(trial, compiler, flags):  # noqa: F811
    furrow = trial.furrow
    binary = build(furrow, compiler, flags)
    compare(furrow, binary)
    furrow.run("objcopy", "--compress-debug-sections=zstd", binary, "packed")
    compare(furrow, furrow.folder / "packed", reference=binary)


@pytest.mark.parametrize("compiler, version, packager", [("g++", 4, "dwp"), ("clang++", 5, "llvm-dwp")])
def test_lines_of_a_package(trial, compiler, version, packager):  # noqa: F811
    furrow = trial.furrow
    binary = build(furrow, compiler, f"-gsplit-dwarf -gdwarf-{version}")
    parts = list(furrow.folder.glob("*.dwo"))
    furrow.run(packager, "-o", f"{binary}.dwp", *parts)
    for part in parts:
        part.unlink()
    compare(furrow, binary)


def test_lines_of_a_rust_program(trial):  # noqa: F811
    compare(trial.furrow, build_rust(trial.furrow, "pantry.rs", "-g", "-O"))


def test_lines_of_the_c_library(trial):  # noqa: F811
    """Its debug file is that of libc6-dbg."""
    path = trial.furrow.run("gcc", "--print-file-name=libc.so.6").stdout.strip()
    compare(trial.furrow, Path(path).resolve())
