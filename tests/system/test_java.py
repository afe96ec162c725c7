"""Debian's Java agents, unchanged."""

import glob
import os
import re
import socket
import struct
import sys

import pytest

from harness import PROGRAMS, eventually, needs_root, not_sanitized

pytestmark = not_sanitized

JARS = ":".join(
    f"/usr/share/java/{name}.jar"
    for name in ("lttng-ust-agent-common", "lttng-ust-agent-jul", "lttng-ust-agent-log4j", "log4j-1.2")
)
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@pytest.fixture
def java(furrow, scratch):
    """The command that runs programs/Logging.java."""
    furrow.env["LTTNG_HOME"] = str(furrow.folder)
    if not (scratch / "Logging.class").exists():
        furrow.run("javac", "-cp", JARS, "-d", scratch, PROGRAMS / "Logging.java")
    return [
        "java",
        "-cp",
        f"{JARS}:{scratch}",
        f"-Djava.library.path={glob.glob('/usr/lib/*/jni')[0]}",
        "Logging",
    ]


def messages(furrow, trace):
    return re.findall(r'msg = "(.*?)"', "\n".join(furrow.lines(trace)))


def port_of(furrow):
    return int((furrow.folder / ".lttng/agent.port").read_text())


def test_loggers_levels_filters_and_contexts(furrow, java):
    with furrow.session(
        ("enable-event", "--jul", "shop.*", "--loglevel=JUL_WARNING"),
        ("enable-event", "--jul", "other", "--filter", 'msg == "*info*" && $app.shop:id == "till-id"'),
        ("enable-event", "--log4j", "--all", "--loglevel-only=LOG4J_ERROR"),
        ("add-context", "--jul", "-t", "$app.shop:desk"),
    ) as trace:
        furrow.run(*java)
    assert messages(furrow, trace) == [
        "first warning of shop.cart",
        "first info of other",
        "first error of log4j",
    ]
    assert '"till-desk"' in furrow.lines(trace)[0]


def test_a_running_program_is_listed_and_follows_two_sessions(furrow, java):
    first = furrow.start(("enable-event", "--jul", "other"))
    program = furrow.spawn(*java)

    def log(word):
        print(word, file=program.stdin, flush=True)
        assert program.stdout.readline() == word + "\n"

    program.stdout.readline()
    listing = furrow("list", "--jul").stdout
    assert "shop.cart" in listing and str(program.pid) in listing
    assert "shop.legacy" in furrow("list", "--log4j").stdout
    with furrow.session(("enable-event", "--jul", "*", "--loglevel=JUL_WARNING")) as second:
        log("second")
    furrow("disable-event", "--jul", "other", "-s", first.name)
    log("third")
    furrow("destroy", first.name)
    assert messages(furrow, second) == ["second warning of shop.cart", "second warning of other"]
    assert messages(furrow, first) == [
        f"{word} {level} of other" for word in ("first", "second") for level in ("info", "warning")
    ]


def test_under_furrow_record(furrow, java):
    trace, _ = furrow.record(*java)
    assert len(messages(furrow, trace)) == 6 and not (furrow.folder / ".lttng/agent.port").exists()


def greet(port, domain):
    agent = socket.create_connection(("127.0.0.1", port), timeout=10)
    agent.sendall(struct.pack(">4I", domain, os.getpid(), 2, 0))
    return agent


def test_an_agent_of_log4j2_is_told_its_loggers(furrow, java):
    furrow.start(("enable-event", "--log4j2", "shop", "--loglevel=LOG4J2_WARN"))
    with greet(port_of(furrow), 6) as agent, agent.makefile("rb") as stream:
        size, command, _ = struct.unpack(">QII", stream.read(16))
        level, test, name = struct.unpack(">ii256s", stream.read(size)[:264])
    assert (command, level, test, name.rstrip(b"\0")) == (2, 300, 1, b"shop")


def test_the_port_is_on_loopback_and_goes_with_the_last_session(furrow, java):
    with furrow.session(("enable-event", "--jul", "shop")):
        port = port_of(furrow)
        listening = furrow.run("ss", "--listening", "--tcp", "--numeric", "--no-header").stdout
        assert re.findall(rf"(\S+):{port} ", listening) == ["127.0.0.1"]
    eventually(lambda: not (furrow.folder / ".lttng/agent.port").exists())


@needs_root
def test_another_users_program_is_told_nothing(furrow):
    home = furrow.fresh("home")
    home.mkdir()
    home.chmod(0o777)
    env = {"HOME": str(home), "LTTNG_HOME": str(home), "FURROW_RUNDIR": str(home / "run")}
    try:
        for words in ("create", "s", "--no-output"), ("enable-event", "--jul", "secret"), ("start",):
            furrow.run(*NOBODY, furrow.command, *words, env=env)
        script = (
            "import socket, struct, sys; agent = socket.create_connection(('127.0.0.1', int(sys.argv[1])));"
            "agent.sendall(struct.pack('>4I', 3, 1, 2, 0)); print(agent.makefile('rb').read(100))"
        )
        asked = [sys.executable, "-c", script, (home / ".lttng/agent.port").read_text().strip()]
        assert "secret" in furrow.run(*NOBODY, *asked).stdout
        other = ["setpriv", "--reuid=12345", "--regid=12345", "--clear-groups"]
        assert "secret" not in furrow.run(*other, *asked, status=None).stdout
    finally:
        furrow.run(*NOBODY, furrow.command, "destroy", "--all", env=env)
