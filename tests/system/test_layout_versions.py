"""Programs, files and tools of different layout versions say so, and leave each other alone."""

import re
import shutil
import signal
import struct

import pytest

from harness import counted

MARKER = b"\x7fFurrow library\0"
BOTH_VERSIONS = r"has layout version 77, and these tools of Furrow [\d.]+ have version 1"
FOREIGN_PROGRAM = f"'load' is not recorded: its libfurrow.so of Furrow 9.9.9 {BOTH_VERSIONS}; restart it"
FOREIGN_FILE = f"{BOTH_VERSIONS}; use the tools of the later release"


@pytest.fixture
def foreign(furrow):
    """The wrapper that gives a program the library of another release."""
    content = bytearray((furrow.prefix / "lib/libfurrow.so.1").read_bytes())
    assert content.count(MARKER) == 1
    struct.pack_into("<I28s", content, content.index(MARKER) + len(MARKER), 77, b"9.9.9")
    folder = furrow.fresh("release")
    folder.mkdir()
    (folder / "libfurrow.so.1").write_bytes(content)
    return ["env", f"LD_LIBRARY_PATH={folder}"]


def overwrite(path, offset, number):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(struct.pack("<I", number))


def test_record_names_a_program_of_another_version(furrow, foreign):
    trace, result = furrow.record(*foreign, furrow.load, "emit=3")
    assert re.search(FOREIGN_PROGRAM, result.stderr)
    assert "no program" not in result.stderr and "matched no event" not in result.stderr
    assert furrow.events(trace) == []


def test_sessions_name_it_and_record_the_others(furrow, foreign):
    stranger, own = furrow.serve(wrapper=foreign), furrow.serve()
    assert re.search(FOREIGN_PROGRAM, furrow("list", "-u").stderr)
    furrow("create", "mixed", "-o", "trace")
    furrow("enable-event", "load:*")
    started = furrow("start").stderr
    assert re.search(FOREIGN_PROGRAM, started) and "does not answer" not in started
    stranger("emit=5")
    own("emit=3")
    for command in ["status"], ["list", "mixed"], ["stop"]:
        assert re.search(FOREIGN_PROGRAM, furrow(*command).stderr), command
    assert list(furrow.sequences(furrow.folder / "trace").values()) == [counted(3)]


def test_the_library_prints_only_for_debugging(furrow, foreign):
    furrow.start()
    assert furrow.run(*foreign, furrow.load, "emit=1").stderr == ""
    assert "has layout version 1, and this library 77" in \
        furrow.run(*foreign, furrow.load, "emit=1", env={"FURROW_DEBUG": "1"}).stderr


@pytest.mark.parametrize("name", ["status", "control/config"])
def test_commands_leave_a_session_of_another_version_alone(furrow, name):
    furrow("create", "later", "--snapshot", "-o", "trace")
    folder = furrow.run_directory / "sessions/later"
    # A copy has no collector, which would put the config back.
    shutil.copytree(folder, folder.with_name("copy"))
    folder = folder.with_name("copy")
    overwrite(folder / name, 4, 77)
    for command in ["list"], ["status", "copy"], ["start", "copy"], ["stop", "copy"], ["destroy", "copy"]:
        assert re.search(f"{name} {FOREIGN_FILE}", furrow(*command, status=1).stderr), command
    overwrite(folder / name, 0, 0)
    damaged = furrow("status", "copy", status=1).stderr
    assert f"{name} is damaged" in damaged and "version" not in damaged


@pytest.mark.parametrize("pattern", ["status", "control/config", "buffers/*.registry", "buffers/*.0"])
def test_recover_does_not_misread_another_version(furrow, pattern):
    furrow.start(create=["--snapshot", "--shm-path", "shm"])
    furrow.run(furrow.load, "emit=3")
    furrow.run("cp", "-a", "--sparse=always", "shm", "left")
    overwrite(next(furrow.folder.glob(f"left/*/{pattern}")), 4, 77)
    result = furrow("recover", "-x", "recovered", "left", status=1)
    assert re.search(FOREIGN_FILE, result.stderr) and "0 events recovered" in result.stderr


def test_a_killed_recording_of_another_version_is_kept(furrow):
    recorder = furrow.spawn(furrow.command, "record", "-o", "trace", "--", furrow.load, "emit=3", "serve")
    recorder.stdout.readline()
    recorder.send_signal(signal.SIGKILL)
    recorder.communicate()
    status, = furrow.run_directory.glob("recordings/*/status")
    overwrite(status, 4, 77)
    assert "buffers are left from 1 killed recording" in furrow.record("true")[1].stderr
    assert re.search(FOREIGN_FILE, furrow("recover", "-x", "recovered", status=1).stderr)
    assert status.exists()


def test_a_doorbell_of_another_version_is_neither_rung_nor_replaced(furrow):
    furrow.run(furrow.load, "emit=1")
    doorbell = furrow.run_directory / "doorbell"
    overwrite(doorbell, 4, 77)
    before = doorbell.read_bytes(), doorbell.stat().st_ino
    for command in ["create", "any"], ["list", "-u"]:
        assert re.search(f"doorbell {FOREIGN_FILE}", furrow(*command, status=1).stderr), command
    furrow.run(furrow.load, "emit=1")
    trace, _ = furrow.record(furrow.load, "emit=2")
    assert list(furrow.sequences(trace).values()) == [counted(2)]
    assert (doorbell.read_bytes(), doorbell.stat().st_ino) == before


def test_the_doctor_names_the_other_library(furrow, foreign):
    other = "of Furrow 9.9.9 with layout version 77, where these tools have 1"
    assert other in furrow("doctor", "--pid", furrow.serve(wrapper=foreign).pid, status=1).stdout
    assert other in furrow.run(*foreign, furrow.command, "doctor", furrow.load).stdout
