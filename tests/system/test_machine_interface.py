"""`--mi xml`, against that of the real LTTng. Debian does not install the schema: if LTTNG_MI_SCHEMA
names a copy of mi-lttng-4.1.xsd, each document is also checked against that."""

import os
import shlex
from xml.etree import ElementTree

import pytest

from relays import Relay

COMMANDS = """
version
list
create web -o {0}/web
enable-channel -u one,two --subbuf-size=64k --num-subbuf=4 --discard --blocking-timeout=inf
disable-channel -u two
enable-event -u -c one load:* --loglevel=INFO
enable-event -u -c one a --filter 'text == "<&>"'
enable-event -u -c two b
disable-event -u -c two b
enable-channel -u lttng_python_channel --subbuf-size=16k --num-subbuf=4 --discard
enable-event --python shop --loglevel-only=WARNING
add-context -u -c one -t vtid -t perf:thread:task-clock
track -u --vpid=12 --vuid=root
untrack -u --vgid --all
enable-rotation --timer=1h --size=1G
list web
list web --domain
list web --channel=one
status
disable-rotation --timer
set-session web
start
regenerate statedump
regenerate metadata
metadata regenerate
clear
rotate
stop
save web -o {0}/saved
destroy
load -i {0}/saved web --override-name=copy --override-url=file://{0}/copy
list
create recorder --snapshot --no-output
enable-event -u -a
add-context -u -t mnt_ns
snapshot add-output -n slow -m 100M {0}/snapshots
snapshot list-output
start
snapshot record
snapshot del-output 1
stop
destroy --all
add-trigger --name t --condition event-rule-matches -t user -n a:* -x a:b -f x>1 -l INFO.. --capture y[2] \
--capture $ctx.vpid --capture $app.p:n --action notify --action snapshot-session s --rate-policy once-after:2
remove-trigger t
"""


def document(furrow, *words, status=0):
    text = furrow.run("lttng", "--mi", "xml", *words, status=status).stdout
    if schema := os.environ.get("LTTNG_MI_SCHEMA"):
        furrow.run("xmllint", "--noout", "--schema", schema, "-", input=text)
    root = ElementTree.fromstring(text)
    assert root.tag == "{https://lttng.org/xml/ns/lttng-mi}command" and root.get("schemaVersion") == "4.1"
    assert root.findtext("{*}success") == ("true" if status == 0 else "false")
    return root


def leaves(element, path=""):
    path += "/" + element.tag.split("}")[1]
    text = (element.text or "").rstrip("/")
    return {leaf for child in element for leaf in leaves(child, path)} or {(path, text)}


def may_differ(path, text):
    return (
        # LTTng breaks its schema.
        path.endswith("/context/success") or text == "record"
        # It tells what it has not looked up, or what a session was before it ended.
        or text == "4294967295" or path.endswith(("/snapshot", "/absolute_path"))
        # It runs as another user.
        or path.endswith("/owner_uid")
        or path.startswith("/command/output/version/") and not path.endswith(("major", "minor", "string")))


def test_each_command_tells_all_that_lttngs_does(furrow, stock):
    for line in COMMANDS.strip().splitlines():
        text = stock("--mi=xml", *shlex.split(line.format(stock.home))).stdout
        theirs = leaves(ElementTree.fromstring(text.replace(str(stock.home), str(furrow.folder))))
        ours = leaves(document(furrow, *shlex.split(line.format(furrow.folder))))
        assert [leaf for leaf in theirs - ours if not may_differ(*leaf)] == [], line


def test_an_archive_on_a_relay_has_its_location(furrow):
    relay = Relay(furrow)
    relay.session(path="/web")
    furrow.run(furrow.load, "emit=5")
    *address, path = (part.text for part in document(furrow, "rotate").find(".//{*}location/{*}relay"))
    assert address == ["127.0.0.1", str(relay.control), str(relay.data), "TCP"]
    assert (relay.output / path).is_dir() and "/web/archives" in path


def test_running_programs_are_listed(furrow):
    program = furrow.serve()
    (process,) = document(furrow, "list", "-u", "--fields").findall(".//{*}pids/{*}pid")
    assert process.findtext("{*}id") == str(program.pid)
    event = process.find(".//{*}event[{*}name='load:item']")
    assert event.findtext("{*}loglevel") == "TRACE_INFO"
    assert [[part.text for part in field] for field in event.find("{*}event_fields")] == [
        ["number", "INTEGER", "0"], ["writer", "INTEGER", "0"], ["text", "STRING", "0"],
        ["digit", "INTEGER", "1"]]
    assert document(furrow, "list", "--python").findall(".//{*}pid") == []
    contexts = document(furrow, "add-context", "--list")
    assert contexts.findtext(".//{*}context[{*}symbol='vtid']/{*}type") == "VTID"


@pytest.mark.parametrize("words", ["create s", "enable-event a -f(", "list z", "list --json", "rotate -x"])
def test_a_failure_is_a_document_too(furrow, words):
    furrow("create", "s", "--no-output")
    assert len(document(furrow, *words.split(), status=1).find("{*}output")) == 0


def test_what_was_done_already_is_told_by_item(furrow):
    furrow("create", "s", "--no-output")
    furrow("enable-event", "a")
    events = document(furrow, "enable-event", "a,b", status=4).findall(".//{*}event")
    assert [event.findtext("{*}success") for event in events] == ["false", "true"]


def test_any_bytes_stay_text(furrow):
    furrow("create", "<s>", "-o", "a\udcff\x1b]]>\uffff&")
    furrow("enable-event", "é" * 200, "--filter", 'text == "</x>\r"')
    furrow("enable-event", "--python", "x", "--loglevel=25")
    root = document(furrow, "status")
    assert root.findtext(".//{*}session/{*}name") == "<s>"
    assert root.findtext(".//{*}path") == f"{furrow.folder}/a\\xff\\x1b]]>\\xef\\xbf\\xbf&"
    assert root.findtext(".//{*}filter_expression") == 'text == "</x>\\x0d"'
