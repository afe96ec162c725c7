"""Streaming to LTTng's relay daemon, and its live viewers."""

import json
import os
import re
import socket
import time

import pytest

from harness import counted, eventually, needs_root, not_sanitized
from relays import Relay


def test_a_streamed_trace_is_whole_and_has_indexes(furrow):
    relay = Relay(furrow)
    relay.session(("enable-channel", "c", "--blocking-timeout=inf"), ("enable-event", "-c", "c", "load:*"))
    furrow.run(furrow.load, "threads=3", "emit=100000")
    furrow("stop")
    assert furrow.sequences(relay.output) == {
        0: counted(100_000),
        1: counted(100),
        2: counted(100),
        3: counted(100),
    }
    furrow("destroy")
    (folder,) = relay.folders()
    assert folder.parent.name == socket.gethostname() and re.fullmatch(r"streamed-\d{8}-\d{6}", folder.name)
    streams = list(folder.glob("ust/uid/*/64-bit/c_*"))
    assert streams and all(
        (each.parent / "index" / f"{each.name}.idx").stat().st_size > 16 for each in streams
    )
    assert json.loads(furrow("info", "--json", relay.output).stdout)["events"] == 100_300


def test_urls_for_each_port_and_processes_with_their_own_buffers(furrow):
    relay = Relay(furrow)
    furrow(
        "create",
        f"--ctrl-url=tcp://127.0.0.1:{relay.control}/job/7",
        f"--data-url=tcp://127.0.0.1:{relay.data}",
    )
    furrow("enable-channel", "c", "--buffers-pid")
    furrow("enable-event", "-c", "c", "load:*")
    furrow("start")
    for writer in range(3):
        furrow.run(furrow.load, f"writer={writer}", "emit=10")
    furrow("regenerate", "metadata")
    furrow("destroy")
    assert len(relay.folders("job/7/ust/pid/load-*")) == 3
    assert furrow.sequences(relay.output) == {writer: counted(10) for writer in range(3)}


def test_rotation_and_clearing(furrow):
    relay = Relay(furrow)
    relay.session()
    program = furrow.serve("emit=5")
    furrow("clear")
    program("emit=10")
    assert "/archives" in furrow("rotate").stdout
    furrow("rotate")
    program("emit=20")
    furrow("regenerate", "metadata")
    third = furrow("rotate").stdout.split()[-1]
    program("emit=30")
    furrow("destroy")
    archives = sorted(relay.folders("*/archives/*"), key=lambda path: int(path.name.rsplit("-", 1)[1]))
    assert [furrow.sequences(each).get(0) for each in archives] == [
        counted(10, 5),
        None,
        counted(20, 15),
        counted(30, 35),
    ]
    assert third.endswith(archives[2].name) and [each.name for each in relay.folders("*/*")] == ["archives"]


def test_a_relay_that_forbids_clearing_keeps_the_trace(furrow):
    relay = Relay(furrow, "--disallow-clear")
    relay.session()
    furrow.run(furrow.load, "emit=5")
    assert "does not allow clearing" in furrow("clear", status=1).stderr
    furrow("destroy")
    assert furrow.sequences(relay.output) == {0: counted(5)}


@pytest.mark.parametrize("count", [0, 3])
def test_split_files(furrow, count):
    relay = Relay(furrow)
    relay.session(
        (
            "enable-channel",
            "c",
            "--subbuf-size=16K",
            "--num-subbuf=256",
            "--tracefile-size=32K",
            f"--tracefile-count={count}",
        ),
        ("enable-event", "-c", "c", "load:*"),
    )
    furrow.run(furrow.load, "pin", "emit=20000")
    furrow("destroy")
    files = relay.folders("*/ust/uid/*/64-bit/c_*")
    kept = furrow.sequences(relay.output)[0]
    assert all(each.stat().st_size <= 32768 for each in files) and kept == counted(
        len(kept), 20_000 - len(kept)
    )
    assert len(files) == 3 if count else len(kept) == 20_000


def test_snapshots(furrow):
    relay = Relay(furrow)
    relay.session(create=["--snapshot"])
    program = furrow.serve("emit=10")
    furrow("snapshot", "record")
    program("emit=10")
    assert "/elsewhere/mine-" in furrow("snapshot", "record", "--name=mine", f"{relay.url}/elsewhere").stdout
    assert [furrow.sequences(each) for each in relay.folders("streamed-*/snapshot-1-*-0")] == [
        {0: counted(10)}
    ]
    assert [furrow.sequences(each) for each in relay.folders("elsewhere/mine-*-1")] == [{0: counted(20)}]
    relay.kill()
    assert "cannot reach the relay" in furrow("snapshot", "record", status=1).stderr


@pytest.mark.parametrize("buffers", ["--buffers-uid", "--buffers-pid"])
def test_babeltrace2_follows_a_live_session(furrow, buffers):
    relay = Relay(furrow)
    relay.session(
        ("enable-channel", "c", buffers), ("enable-event", "-c", "c", "load:*"), create=["--live=20ms"]
    )
    program = furrow.serve()
    seen = furrow.fresh("seen")
    url = f"net://127.0.0.1:{relay.live}/host/{socket.gethostname()}/streamed"
    with seen.open("w") as output:
        viewer = furrow.spawn(
            "stdbuf", "-oL", "babeltrace2", "-i", "lttng-live", url, stdout=output, stderr=output
        )
    eventually(lambda: program("mark=1") or time.sleep(0.1) or "load:mark" in seen.read_text())
    program("emit=100", "threads=4")
    furrow.run(furrow.load, "writer=9", "emit=100", env={"GLIBC_TUNABLES": "glibc.pthread.rseq=0"})
    eventually(lambda: seen.read_text().count("load:item") == 600)
    furrow("rotate")
    program("emit=100")
    eventually(lambda: seen.read_text().count("load:item") == 700)
    assert "live session" in furrow("regenerate", "metadata", status=1).stderr
    furrow("destroy")
    assert viewer.wait(20) == 0 and all("load:" in line for line in seen.read_text().splitlines())
    assert furrow.sequences(relay.output)[0] == counted(200)


@needs_root
@not_sanitized
def test_a_live_session_without_a_url_gets_a_relay_and_a_viewer(furrow):
    """Debian's relay links liblttng-ctl, and here gets Furrow's."""
    script = f"""
        ip link set lo up
        lttng create here --live=20ms; lttng enable-event -u 'load:*'; lttng start
        lttng view >seen &
        until grep -q load:item seen; do {furrow.load} emit=100; sleep 0.1; done
        lttng destroy; wait"""
    if furrow.run("unshare", "--net", "--pid", "--fork", "true", status=None).returncode != 0:
        pytest.skip("namespaces are not allowed here")
    # The relay ends with the namespace of processes.
    furrow.run("unshare", "--net", "--pid", "--kill-child", "--mount-proc", "sh", "-ec", script, timeout=30)
    assert furrow.sequences(furrow.folder / "lttng-traces")[0][:100] == counted(100)


@pytest.mark.parametrize("reader", ["babeltrace", "babeltrace2"])
def test_a_viewer_that_comes_before_the_programs(furrow, reader):
    relay = Relay(furrow)
    relay.session(("enable-event", "later:*,load:*"), create=["--live", "20000"])
    seen = furrow.fresh("seen")
    url = f"net://127.0.0.1:{relay.live}/host/{socket.gethostname()}/streamed"
    with seen.open("w") as output:
        viewer = furrow.spawn("stdbuf", "-oL", reader, "-i", "lttng-live", url, stdout=output, stderr=output)
    eventually(lambda: "1 client" in furrow.run(reader, "-i", "lttng-live", url.split("/host")[0]).stdout)
    furrow.run(furrow.build("later.c"))
    eventually(lambda: "later:blobs" in seen.read_text())
    for cpu in sorted(os.sched_getaffinity(0))[:4]:
        furrow.run("taskset", "--cpu-list", cpu, furrow.load, f"mark={cpu}")
        eventually(lambda: f"value = {cpu} " in seen.read_text())
    # This class was described before the others, and is only now selected.
    furrow.serve()
    furrow("enable-event", "lttng_ust_statedump:start")
    furrow("regenerate", "statedump")
    eventually(lambda: "statedump:start" in seen.read_text())
    furrow("destroy")
    assert viewer.wait(20) == 0


@pytest.mark.parametrize("trace_format", ["ctf-1.8", "ctf-2"])
def test_metadata_is_regenerated(furrow, trace_format):
    relay = Relay(furrow)
    relay.session(create=["-F", trace_format])
    furrow.run(furrow.load, "emit=10")
    furrow("stop")
    next(relay.output.rglob("metadata")).write_bytes(b"")
    for words in ("start",), ("regenerate", "metadata"), ("stop",):
        furrow(*words)
    assert furrow("view", relay.output).stdout.count("load:item") == 10
