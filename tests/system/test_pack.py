"""`furrow pack` and `furrow unpack`, and packed traces in the other commands."""

import json
import random
import shutil
import struct

import pytest

import made_traces as made
from harness import not_sanitized
from profiles import profile, requests_program

MAGIC = b"\x89FURROW\n"


def files_in(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()
    }


def round_trip(furrow, trace, status=0):
    packed, unpacked = furrow.fresh("packed").with_suffix(".furrow"), furrow.fresh("unpacked")
    furrow("pack", "-o", packed, trace, status=status)
    furrow("unpack", "-o", unpacked, packed)
    assert files_in(unpacked) == files_in(trace)
    return packed, unpacked


@pytest.mark.parametrize("kind", ["ctf-1.8", "ctf-2"])
def test_every_command_reads_it(furrow, kind):
    trace, _ = furrow.record(furrow.load, "each=60000", "threads=3", options=["--lossless", "-F", kind])
    packed, _ = round_trip(furrow, trace)
    assert packed.stat().st_size < 3 * 180_000
    for words in (
        ["view"],
        ["view", "--begin=+2ms", "--filter=number > 59000", "--follow"],
        ["report", "--json"],
        ["export", "--to=chrome", "--end=+1ms", "-o-"],
        ["query", "select writer, sum(number) from load:item group by 1"],
    ):
        assert furrow(*words, packed).stdout == furrow(*words, trace).stdout
    assert json.loads(furrow("info", "--json", packed).stdout)["events"] > 180_000
    furrow("pack", "-o", "again.furrow", packed)
    assert (furrow.folder / "again.furrow").stat().st_size == packed.stat().st_size
    assert "part of the trace" in furrow("pack", "-o", packed, packed, status=2).stderr


@not_sanitized
@pytest.mark.parametrize("is_profile", [False, True])
def test_symbols_travel(furrow, is_profile):
    built = (
        requests_program(furrow)
        if is_profile
        else furrow.build("analysed.cpp", "-finstrument-functions", package="furrow")
    )
    program = shutil.copy(built, furrow.fresh("program"))
    if is_profile:
        trace, _ = profile(furrow, program, "mutex", "sleep")
    else:
        options = ["--memory", "--locks", "--functions", "-t", "ip"]
        trace, _ = furrow.record("sh", "-c", "$0 leak; $0 lock; $0 calls", program, options=options)
    commands = [
        ["report", "--json"],
        ["report", "--json", "--allocator=std::*"],
        ["view", "--debug-info"],
        ["export", "--to=chrome", "-o-"],
        ["query", "select * from stacks"],
    ]
    expected = [furrow(*words, trace).stdout for words in commands]
    copies = round_trip(furrow, trace)
    program.unlink()
    assert furrow(*commands[0], trace).stdout != expected[0]
    for copy in copies:
        assert [furrow(*words, copy).stdout == text for words, text in zip(commands, expected)] == [True] * 5


def test_a_damaged_trace_is_packed_as_it_is(furrow):
    dice = random.Random(1)
    stream = bytearray(
        b"".join(made.packet([made.tick(10 * n + k) for k in range(10)], n) for n in range(30))
    )
    for place in dice.sample(range(len(stream)), 40):
        stream[place] = dice.randrange(256)
    trace = made.write(furrow.fresh("trace"), [bytes(stream) + dice.randbytes(1_200_000)])
    (trace / "empty").touch()
    packed, _ = round_trip(furrow, trace, status=1)
    assert furrow("view", packed, status=1).stdout == furrow("view", trace, status=1).stdout
    (trace / "metadata").write_text("no metadata")
    round_trip(furrow, trace, status=1)


def test_a_damaged_pack_says_where(furrow):
    packed, _ = round_trip(
        furrow, furrow.record(furrow.load, "pin", "emit=100000", options=["--lossless"])[0]
    )
    whole = packed.read_bytes()
    for content, message in (
        (whole[:-1], "cut short"),
        (b"", "empty"),
        (whole[:8] + b"\2" + whole[9:], "version 2"),
    ):
        packed.write_bytes(content)
        assert message in furrow("view", packed, status=1).stderr
    outcomes = set()
    for place in range(100, len(whole) - 16, len(whole) // 12):
        damaged = bytearray(whole)
        damaged[place] ^= 255
        packed.write_bytes(damaged)
        result = furrow("unpack", "-o", "out", packed, status=None)
        outcomes.add(result.returncode)
        assert result.returncode == 0 or (
            packed.name in result.stderr and not (furrow.folder / "out").exists()
        )
        shutil.rmtree(furrow.folder / "out", ignore_errors=True)
    assert 1 in outcomes <= {0, 1} and not list(furrow.folder.glob(".furrow-*"))


def crafted(*members):
    """A directory of (name, size) without frames, in a raw block of zstd."""

    def number(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)

    directory = b"".join(number(len(name)) + name + number(size) for name, size in members)
    frame = b"\x28\xb5\x2f\xfd\x20" + bytes([len(directory)]) + struct.pack("<I", len(directory) << 3 | 1)[:3]
    return MAGIC + b"\1" + frame + directory + struct.pack("<Q", 9) + MAGIC


@pytest.mark.parametrize(
    "members, message",
    [
        *(
            ([(name, 0)], "leads out")
            for name in (b"../escaped", b"/tmp/escaped", b"a/../../escaped", b"", b"a\0b")
        ),
        ([(b"a", 0), (b"a/b", 0)], "used twice"),
        ([(b"metadata", 5 << 40)], "limit of 4 TiB"),
    ],
)
def test_unpack_refuses(furrow, members, message):
    (furrow.folder / "bad.furrow").write_bytes(crafted(*members))
    assert message in furrow("unpack", "-o", "in/out", "bad.furrow", status=1).stderr
    assert not (furrow.folder / "in").exists()


def test_unpack_writes_over_nothing(furrow):
    (furrow.folder / "one.furrow").write_bytes(crafted((b"metadata", 0)))
    trace = made.write(furrow.fresh("trace"), [made.packet([made.tick(1)])])
    before = files_in(trace)
    assert "not an empty folder" in furrow("unpack", "-o", trace, "one.furrow", status=1).stderr
    assert files_in(trace) == before
    (furrow.folder / "empty").mkdir()
    furrow("unpack", "-o", "empty/", "one.furrow")
    assert files_in(furrow.folder / "empty") == {"metadata": b""}
