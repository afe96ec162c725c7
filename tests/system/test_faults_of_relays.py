"""Relays that are absent, slow, killed, cut off, or not relays at all."""

import json
import os
import re
import signal
import socket
import struct
import threading
import time

import pytest

from harness import counted, eventually, needs_root, not_sanitized
from relays import Relay, free_ports

SMALL = (("enable-channel", "c", "--subbuf-size=64K"), ("enable-event", "-c", "c", "load:*"))
LOSSLESS = (
    ("enable-channel", "c", "--subbuf-size=16K", "--blocking-timeout=inf"),
    ("enable-event", "-c", "c", "load:*"),
)


def tally(furrow):
    (channel,) = furrow.status()["channels"]
    return channel["events"], channel["discarded"]


def has_warning(furrow, text):
    return any(text in warning for warning in furrow.status()["warnings"])


def received(furrow, folder):
    """By Furrow's own reader, which is quicker."""
    lines = furrow("view", "--format=csv", "-e", "load:item", folder).stdout.splitlines()
    column = [name.split(".")[-1] for name in lines[0].split(",")].index("number") if lines else 0
    return [int(line.split(",")[column]) for line in lines[1:]]


@pytest.mark.parametrize("mode", [[], ["--snapshot"], ["--live"]])
def test_an_absent_relay_is_an_error_at_start(furrow, mode):
    furrow("create", "--set-url=net://127.0.0.1:{}:{}".format(*free_ports(2)), *mode)
    furrow("enable-event", "load:*")
    assert "Connection refused" in furrow("start", status=1).stderr
    furrow("destroy")


VERSION = struct.pack(">II", 2, 13)


@pytest.mark.parametrize(
    "answers, cause",
    [
        ([b""], "does not answer"),
        ([b"\0\0"], "closed the connection"),
        ([b"HTTP/1.1 400 Bad Request\r\n\r\n"], "not an lttng-relayd"),
        ([struct.pack(">II", 2, 10)], "2.11 or later"),
        ([VERSION + bytes(100_000)], "nobody asked for"),
        ([VERSION, struct.pack(">QII", 1, 10, 0xFFFFFFFF)], "more than 4,096 bytes"),
        ([VERSION, struct.pack(">QII", 1, 14, 0)], "refused the session"),
    ],
)
def test_strange_answers(furrow, answers, cause):
    def answer():
        connection, _ = control.accept()
        with connection:
            for each in answers:
                connection.recv(4096)
                connection.sendall(each)
            if "closed" not in cause:
                is_over.wait()

    is_over = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as control, socket.create_server(("127.0.0.1", 0)) as data:
        threading.Thread(target=answer, daemon=True).start()
        furrow("create", f"--set-url=net://127.0.0.1:{control.getsockname()[1]}:{data.getsockname()[1]}")
        furrow("enable-event", "load:*")
        failure = furrow("start", status=1).stderr
        is_over.set()
    assert cause in failure and furrow.status()["channels"][0]["events"] == 0


def test_a_frozen_relay_blocks_no_program_and_each_loss_is_counted(furrow):
    relay = Relay(furrow)
    relay.session(*SMALL)
    program = furrow.serve("pin", "emit=10")
    relay.process.send_signal(signal.SIGSTOP)
    program("emit=2000000")
    assert tally(furrow)[1] > 1_000_000
    relay.process.send_signal(signal.SIGCONT)
    furrow("stop")
    kept, lost = tally(furrow)
    numbers = received(furrow, relay.output)
    assert len(numbers) == kept and kept + lost == 2_000_010 and numbers == sorted(set(numbers))
    assert furrow.discarded(relay.output) == lost


@not_sanitized
def test_a_slow_network_is_not_taken_for_a_broken_one(furrow):
    def trickle():
        source, _ = listener.accept()
        with source, socket.create_connection(("127.0.0.1", relay.data)) as sink:
            while piece := source.recv(16384):
                sink.sendall(piece)
                time.sleep(0.01)

    relay = Relay(furrow)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        url = f"net://127.0.0.1:{relay.control}:{listener.getsockname()[1]}"
        furrow("create", f"--set-url={url}", env={"LTTNG_NETWORK_SOCKET_TIMEOUT": "1000"})
        furrow("enable-event", "load:*")
        furrow("start")
        furrow.run(furrow.load, "emit=150000")
        assert furrow("destroy").stderr == ""
    assert received(furrow, relay.output) == counted(150_000)


@not_sanitized
@pytest.mark.parametrize("path", ["", "/job"])
def test_streaming_resumes_when_the_relay_returns(furrow, path):
    relay = Relay(furrow)
    relay.session(("enable-event", "load:*,lttng_ust_statedump:*"), path=path)
    program = furrow.serve("emit=100", env={"LD_PRELOAD": "liblttng-ust-cyg-profile.so.1"})
    furrow("disable-event", "lttng_ust_statedump:*")
    furrow("stop")
    furrow("start")
    relay.kill()
    program("emit=100")
    eventually(lambda: has_warning(furrow, "it gets 100 waiting events"))
    relay.start()
    eventually(lambda: has_warning(furrow, "the trace goes on in"))
    program("emit=100")
    assert "lost" not in furrow("destroy").stderr
    assert furrow.sequences(relay.output) == {0: counted(300)} and received(furrow, relay.output) == counted(
        300
    )
    resumed = relay.folders("job/resumed-1" if path else "*")[-1]
    assert furrow.sequences(resumed) == {0: counted(200, 100)} and any(
        "bin_info" in line for line in furrow.lines(resumed)
    )


def test_what_never_reaches_the_relay_is_told_at_the_end(furrow):
    relay = Relay(furrow)
    relay.session()
    relay.kill()
    assert furrow.lines(relay.output) == []
    furrow.run(furrow.load, "emit=70")
    assert "70 waiting events" in furrow("stop", status=1).stderr
    assert "70 events lost" in furrow("destroy", status=1).stderr


def test_a_lossless_program_waits_for_the_relay(furrow):
    relay = Relay(furrow)
    relay.session(*LOSSLESS)
    relay.kill()
    eventually(lambda: has_warning(furrow, "cannot reach"))
    program = furrow.spawn(furrow.load, "emit=50000")
    time.sleep(0.5)
    assert program.poll() is None
    relay.start()
    assert program.wait(30) == 0
    furrow("destroy")
    assert received(furrow, relay.output) == counted(50_000)


@needs_root
@pytest.mark.parametrize("mode", [[], ["--live"]])
def test_a_relay_with_a_full_disk_is_left_in_peace_until_it_has_room(furrow, mode):
    holder = furrow.spawn("unshare", "--mount", "sh", "-c", "echo; exec cat")
    if not holder.stdout.readline():
        pytest.skip("namespaces are not allowed here")
    inside = ("nsenter", "--mount", "--target", holder.pid)
    relay = Relay(furrow, wrapper=inside)
    relay.output.mkdir(exist_ok=True)
    furrow.run(*inside, "mount", "-t", "tmpfs", "-o", "size=8k", "full", relay.output)
    furrow.run(*inside, "fallocate", "--length=8k", relay.output / "filler")
    relay.session(*LOSSLESS, create=mode)
    program = furrow.spawn(furrow.load, "pin", "emit=20000")
    eventually(lambda: has_warning(furrow, "its disk is full"))
    _, lost = tally(furrow)
    time.sleep(1.2)
    assert tally(furrow)[1] == lost
    assert len(furrow.run(*inside, "find", relay.output, "-name", "streamed-*").stdout.split()) <= 4
    furrow.run(*inside, "mount", "-o", "remount,size=16m", relay.output)
    assert program.wait(30) == 0
    furrow("stop")
    assert tally(furrow) == (20_000 - lost, lost)


@pytest.mark.parametrize("victim", ["relay", "collector"])
def test_a_death_in_mid_stream_repeats_nothing_and_hides_no_loss(furrow, victim):
    relay = Relay(furrow)
    relay.session(*LOSSLESS)
    program = furrow.spawn(furrow.load, "pin", "emit=1000000")
    eventually(lambda: tally(furrow)[0] > 0)
    if victim == "relay":
        relay.kill()
        relay.start()
    else:
        os.kill(furrow.status()["collector_pid"], signal.SIGKILL)
    eventually(lambda: furrow.status() and program.poll() is not None, 60)
    furrow("stop")
    kept, lost = tally(furrow)
    result = furrow("view", "--format=jsonl", "-e", "load:item", relay.output, status=None)
    numbers = [int(number) for number in re.findall(r'"number":(\d+)', result.stdout)]
    assert kept + lost == 1_000_000 and len(numbers) >= kept and numbers == sorted(set(numbers))


class Network:
    """A relay's machine and hosts with a cable each to it, all in namespaces that reach nothing else."""

    def __init__(self, furrow):
        self.furrow = furrow
        self.centre = self.machine("centre")
        furrow.run(*self.centre, "ip", "address", "add", "10.0.0.1/32", "dev", "lo")

    def machine(self, name):
        holder = self.furrow.spawn(
            "unshare", "--net", "--uts", "sh", "-c", f"hostname {name}; ip link set lo up; echo; exec cat"
        )
        if not holder.stdout.readline():
            pytest.skip("namespaces are not allowed here")
        return "nsenter", "--net", "--uts", "--target", holder.pid

    def add_host(self, name, number):
        host = self.machine(name)
        if self.furrow.run(
            *self.centre,
            "ip",
            "link",
            "add",
            name,
            "type",
            "veth",
            "peer",
            "cable",
            "netns",
            host[-1],
            status=None,
        ).returncode:
            pytest.skip("the kernel has no virtual cables")
        self.furrow.run(
            *self.centre, "sh", "-ec", f"ip address add 10.0.{number}.1/24 dev {name}; ip link set {name} up"
        )
        self.furrow.run(
            *host,
            "sh",
            "-ec",
            f"ip address add 10.0.{number}.2/24 dev cable; ip link set cable up; "
            f"ip route add default via 10.0.{number}.1",
        )
        return (
            *host,
            "env",
            f"FURROW_RUNDIR={self.furrow.folder / name}",
            "LTTNG_NETWORK_SOCKET_TIMEOUT=1000",
        )


@needs_root
def test_hosts_stay_apart_and_outlast_a_partition(furrow):
    network = Network(furrow)
    relay = Relay(furrow, wrapper=network.centre, address="10.0.0.1")
    hosts = {name: network.add_host(name, number) for number, name in enumerate(["north", "south"], 1)}

    def on(name, *words):
        return furrow.run(*hosts[name], furrow.command, *words)

    programs = {}
    try:
        for name, host in hosts.items():
            on(name, "create", "fleet", f"--set-url={relay.url}")
            on(name, "enable-event", "load:*")
            on(name, "start")
            programs[name] = furrow.serve("emit=100", wrapper=host)
            on(name, "stop")
            on(name, "start")
        furrow.run(*network.centre, "ip", "link", "set", "south", "down")
        for program in programs.values():
            program("emit=100")
        eventually(lambda: "100 events lost" in on("south", "status").stderr)
        programs["south"]("emit=100")
        furrow.run(*network.centre, "ip", "link", "set", "south", "up")
        eventually(lambda: "goes on in" in on("south", "status").stderr)
    finally:
        for name in programs:
            furrow.run(*hosts[name], furrow.command, "destroy", status=None)
    assert furrow.sequences(relay.output / "north") == {0: counted(200)}
    assert [
        number for number in furrow.sequences(relay.output / "south")[0] if number // 100 != 1
    ] == counted(100) + counted(100, 200)
    text = furrow("view", relay.output).stdout
    assert text.count(" north ") == 200 and text.count(" south ") >= 200
    assert json.loads(furrow("info", "--json", relay.output).stdout)["discarded"] == 100
