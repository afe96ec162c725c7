"""`furrow record --libraries`: what is opened and closed, and what the loader makes of that."""

import re
import shutil

import pytest

from harness import not_sanitized

pytestmark = not_sanitized


def host(furrow, *flags):
    return furrow.build("opener.c", *flags, package=None)


def library(furrow, path, *flags):
    path = furrow.folder / path
    path.parent.mkdir(exist_ok=True)
    shutil.copy(furrow.build("opener.c", "-DLIBRARY=1", "-shared", "-fPIC", *flags, package=None), path)
    return path


def record(furrow, *command):
    """The events as name and file, in their order, and the command's output."""
    trace, result = furrow.record(*command, options=["--libraries", "--no-context"])
    files, found = {}, []
    for event in furrow.events(trace):
        name, base = re.match(r"lttng_ust_(\w+:\w+): { baddr = (\w+)", event).groups()
        if path := re.search(r'path = ".*/(.*?)"', event):
            files[base] = path[1]
        if not name.endswith(("build_id", "debug_link")):
            found.append(f"{name} {files.get(base)}")
    return found, result.stdout


def test_the_fields(furrow):
    path = library(furrow, "libone.so", "-Wl,--build-id=0xABCD")
    furrow.run("objcopy", f"--add-gnu-debuglink={path}", path)
    trace, _ = furrow.record(host(furrow), f"open={path}", "close", options=["--libraries", "--no-context"])
    events = [re.sub(r"(baddr|memsz|crc) = [1-9x0-9A-F]{4,}", r"\1", event) for event in furrow.events(trace)]
    rest = f'path = "{path}", has_build_id = 1, has_debug_link = 1 }}'
    build_id = "build_id: { baddr, _build_id_length = 2, build_id = [ [0] = 0xAB, [1] = 0xCD ] }"
    debug_link = 'debug_link: { baddr, crc, filename = "libone.so" }'
    assert [event.removeprefix("lttng_ust_") for event in events] == [
        f"lib:load: {{ baddr, memsz, {rest}",
        f"lib:{build_id}",
        f"lib:{debug_link}",
        f"dl:dlopen: {{ baddr, memsz, flags = 0x2, {rest}",
        f"dl:{build_id}",
        f"dl:{debug_link}",
        "dl:dlclose: { baddr }",
        "lib:unload: { baddr }",
    ]


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
def test_each_caller_keeps_its_own_search_path(furrow, tags):
    library(furrow, "first/libone.so", "-Wl,-rpath,$ORIGIN/../second")
    library(furrow, "second/libtwo.so")
    library(furrow, "first/libthree.so", "-Wl,-rpath,$ORIGIN/../second")
    program = shutil.copy(host(furrow, f"-Wl,{tags},-rpath,$ORIGIN/first"), furrow.folder)
    steps = [
        "open=libtwo.so",
        "open=libone.so",
        "relay=libtwo.so",
        "open=libone.so",
        "relay=$ORIGIN/libthree.so",
    ]
    found, output = record(furrow, program, *steps)
    assert output == furrow.run(program, *steps).stdout and output.count("cannot open") == 1
    assert found == [
        "dl:dlopen libone.so",
        "lib:load libone.so",
        "dl:dlopen libtwo.so",
        "lib:load libtwo.so",
        "dl:dlopen libone.so",
        "dl:dlopen libthree.so",
        "lib:load libthree.so",
    ]


def test_dependencies_come_and_go_too(furrow):
    needed = library(furrow, "libneeded.so")
    path = library(furrow, "libone.so", "-Wl,--no-as-needed", needed)
    found, output = record(furrow, host(furrow), f"open={path}.absent", f"open={path}", "close")
    assert "libone.so.absent: cannot open" in output
    assert sorted(found) == [
        "dl:dlclose libone.so",
        "dl:dlopen libone.so",
        "lib:load libneeded.so",
        "lib:load libone.so",
        "lib:unload libneeded.so",
        "lib:unload libone.so",
    ]


def test_a_library_without_start_up_code(furrow):
    library(furrow, "libone.so", "-nostartfiles")
    found, _ = record(furrow, host(furrow, f"-Wl,-rpath,{furrow.folder}"), "open=libone.so")
    assert found == ["dl:dlopen libone.so", "lib:load libone.so"]


@pytest.mark.parametrize("folder", ["", "./"])
def test_another_namespace(furrow, folder):
    library(furrow, "libone.so")
    found, _ = record(
        furrow, host(furrow, f"-Wl,-rpath,{furrow.folder}"), f"apart={folder}libone.so", "close"
    )
    assert sorted(found) == [
        "dl:dlclose libone.so",
        "dl:dlmopen libone.so",
        "lib:load libc.so.6",
        "lib:load libone.so",
        "lib:unload libc.so.6",
        "lib:unload libone.so",
    ]
