"""`save` and `load`, with each other and with the real LTTng."""

import json
import os
import re
import shlex
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import counted, eventually
from relays import Relay

SCHEMA = "/usr/share/xml/lttng/session.xsd"

# Commands that LTTng takes too.
SESSIONS = """
create web -o {0}/web
enable-channel -u exact --subbuf-size=64k --num-subbuf=8 --blocking-timeout=inf --switch-timer=5000
enable-channel -u capped --subbuf-size=8k --num-subbuf=2 --overwrite -C 1M -W 3 --read-timer=200
disable-channel -u capped
enable-event -u -c exact load:* --loglevel=INFO --filter 'number < 3 && text != "<é>"'
enable-event -u -c capped a:* -x a:b,a:c
enable-event -u -c capped b:c --loglevel-only=WARNING
disable-event -u -c capped b:c
enable-channel -u lttng_python_channel --subbuf-size=16k --num-subbuf=4
enable-event --python shop.* --loglevel=WARNING --filter 'lineno > 3'
enable-event --python cart
add-context -u -c exact -t vtid -t procname -t perf:thread:task-clock
track -u --vuid=root,7
untrack -u --vgid --all
enable-rotation --timer=1h --size=1G
create recorder --snapshot --no-output
enable-channel -u ring --buffers-pid --subbuf-size=16k --num-subbuf=4
enable-event -u -c ring -a
snapshot add-output --name=slow --max-size=10M {0}/snapshots
start
create bare --no-output
"""


def set_up(run, folder):
    for line in SESSIONS.format(folder).strip().splitlines():
        run(*shlex.split(line))


def content(folder):
    """What the files say, in no order. LTTng adds the tests of a Python rule to its filter."""

    def plain(element, in_python=False):
        in_python = in_python or element.findtext("type") == "PYTHON"
        if in_python and element.tag == "filter":
            return ("filter", "lineno > 3", []) if "lineno > 3" in element.text else None
        if element.tag == "domain" and not element.findall("channels/*"):
            return None
        children = sorted(filter(None, (plain(child, in_python) for child in element)))
        text = (element.text or "").strip()
        if element.tag == "output" and element.findtext("consumer_output/destination/path") == "":
            return None
        return (element.tag, text, children) if text or children or element.tag.endswith("values") else None

    return {path.name: plain(ElementTree.parse(path).getroot()) for path in folder.iterdir()}


def names(furrow):
    return [session["name"] for session in json.loads(furrow("list", "--json").stdout)["sessions"]]


def test_lttng_and_furrow_load_each_others_files(furrow, stock):
    home = stock.home
    set_up(stock, home)
    stock("save", "-o", home / "theirs")
    stock("destroy", "--all")
    set_up(lambda *words: furrow(*words, *["--no-context"] * (words[0] == "create")), home)
    furrow("save", "-o", home / "ours")
    furrow("destroy", "--all")
    furrow.run("xmllint", "--noout", "--schema", SCHEMA, *(home / "ours").iterdir())
    assert content(home / "ours") == content(home / "theirs") and len(content(home / "ours")) == 3

    furrow("load", "-i", home / "theirs")
    furrow("save", "-o", home / "ours-again")
    furrow("destroy", "--all")
    assert content(home / "ours-again") == content(home / "ours")
    assert "<filter>lineno &gt; 3</filter>" in (home / "ours-again/web.lttng").read_text()

    furrow.run("chmod", "-R", "a+rwX", home)
    stock("load", "-i", home / "ours")
    stock("save", "-o", home / "theirs-again")
    # LTTng enables each channel that it loads.
    web = home / "ours/web.lttng"
    web.write_text(re.sub(r"(<name>capped</name>\s*<enabled>)false", r"\1true", web.read_text()))
    assert content(home / "theirs-again") == content(home / "ours")


def test_streamed_sessions_go_both_ways(furrow, stock):
    relay, home = Relay(furrow), stock.home

    def listed(run):
        root = ElementTree.fromstring(run("--mi=xml", "list").stdout)
        outputs = ElementTree.fromstring(run("--mi=xml", "snapshot", "list-output", "-s", "recorder").stdout)
        return (
            sorted([part.text for part in session] for session in root.findall(".//{*}session")),
            outputs.findtext(".//{*}ctrl_url").replace("tcp4", "tcp"),
        )

    stock("create", "recorder", "--snapshot", f"--set-url={relay.url}/snapshots")
    stock("create", "live", "--live=200000", f"--set-url={relay.url}/some/path")
    stock("enable-event", "-u", "load:*")
    stock("save", "-o", home / "theirs")
    expected = listed(stock)
    stock("destroy", "--all")

    furrow("load", "-i", home / "theirs")
    assert listed(furrow) == expected
    furrow("save", "-o", home / "ours")
    furrow("start", "live")
    furrow.run(furrow.load, "emit=5")
    furrow("destroy", "--all")
    assert furrow.sequences(relay.output) == {0: counted(5)}

    furrow.run("chmod", "-R", "a+rX", home / "ours")
    stock("load", "-i", home / "ours")
    assert listed(stock) == expected


def test_a_loaded_session_records_with_furrows_own_settings(furrow):
    contexts = ["vuid", "vtid", "cpu_id", "$app.shop:user", "net_ns"]
    with furrow.session(
        ("enable-event", "load:*", "--filter", "number < 3"),
        ("add-context", "-t", ",".join(contexts)),
        create=["--trace-format=ctf-2", "--clock=monotonic", "--shm-path=buffers", "--no-context"],
    ) as trace:
        furrow("save")
    saved = furrow.folder / f".lttng/sessions/{trace.name}.lttng"
    furrow.run("xmllint", "--noout", "--schema", SCHEMA, saved)

    furrow("load", trace.name, "--override-name=copy", f"--override-url=file://{furrow.folder}/copy")
    furrow.run(furrow.load, "emit=10")
    status = furrow.status()
    assert (status["name"], status["active"], status["channels"][0]["contexts"]) == ("copy", True, contexts)
    assert [path.name[:5] for path in (furrow.folder / "buffers").iterdir()] == ["copy-"]
    furrow("save", "copy", "-o", ".")
    assert (furrow.folder / "copy.lttng").read_text() == saved.read_text().replace(trace.name, "copy")
    furrow("destroy")
    events = [json.loads(line) for line in furrow("view", "--format=jsonl", "copy").stdout.splitlines()]
    assert [event["fields"]["number"] for event in events] == counted(3)
    assert next((furrow.folder / "copy").rglob("metadata")).read_bytes().startswith(b"\x1e")


def test_force_replaces_files_and_sessions(furrow):
    for name in "ab":
        furrow("create", name, "-o", name)
        furrow("enable-event", "y")
        furrow("start")
    furrow("save", "b", "-o", "saved")
    assert "b.lttng exists already" in furrow("save", "-o", "saved", status=1).stderr
    assert os.listdir(furrow.folder / "saved") == ["b.lttng"]
    furrow("save", "--all", "--force", "-o", "saved")
    (furrow.folder / "saved/notes.txt").write_text("no session")
    furrow("destroy", "a")
    furrow("enable-event", "-s", "b", "x")
    assert "named b exists already" in furrow("load", "-i", "saved", status=1).stderr
    assert names(furrow) == ["b"]

    # Two sessions cannot have one output, which shows only when the second is started.
    assert "session b: " in furrow("load", "-f", "-i", "saved", "--override-url=both", status=1).stderr
    assert names(furrow) == ["b"] and furrow.status("b")["channels"][0]["rules"][-1]["pattern"] == "x"
    furrow("load", "-f", "-i", "saved")
    assert names(furrow) == ["a", "b"] and len(furrow.status("b")["channels"][0]["rules"]) == 1


def test_what_xml_cannot_hold_is_not_saved(furrow):
    furrow("create", "s", "-o", "out\udcff")
    assert "out\\xff' has bytes that XML cannot hold" in furrow("save", status=1).stderr
    assert not (furrow.folder / ".lttng").exists()


GOOD = """<?xml version="1.0" encoding="UTF-8"?>
<sessions>
<session><name>first</name></session>
<session>
<name>café</name>
<domains><domain>
<type>UST</type><buffer_type>PER_UID</buffer_type>
<channels><channel>
<name>c</name><read_timer_interval>0</read_timer_interval><output_type>MMAP</output_type>
<events><event>
<name>load:*</name>
<filter>number &gt; 1 &amp;&amp;
number &lt; 4</filter>
</event></events>
<contexts><context><type>VPID</type></context><context><type>MNT_NS</type></context></contexts>
</channel></channels>
</domain></domains>
<started>true</started>
<output><consumer_output><enabled>true</enabled><destination><path>out</path></destination></consumer_output>
</output>
</session>
</sessions>
"""


def test_files_as_editors_save_them_load_the_same(furrow):
    saved = set()
    for data in (
        GOOD.encode(),
        GOOD.replace("\n", "\r\n").encode("utf-8-sig"),
        GOOD.replace("UTF-8", "UTF-16").encode("utf-16"),
        GOOD.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        GOOD.replace("<session>", "<!-- <a> & --><session>").replace("load:", "lo<!-- -->ad:").encode(),
        GOOD.replace("&amp;&amp;", "<![CDATA[&]]>&#x26;").replace(">true<", "> 1\n<").encode(),
    ):
        (furrow.folder / "s.lttng").write_bytes(data)
        furrow("load", "-f", "-i", "s.lttng")
        furrow("save", "-f", "-o", "again", "café")
        saved.add((furrow.folder / "again/café.lttng").read_text())
    assert len(saved) == 1
    furrow.run(furrow.load, "emit=10")
    furrow("destroy", "café")
    assert furrow.sequences(furrow.folder / "out") == {0: [2, 3]}


MISTAKES = [
    ("</events>", "</evens>", 14, "'</evens>' does not close"),
    ("</session>\n</sessions>\n", "", 20, "ends before"),
    ("&amp;&amp;", "&&", 12, "write '&amp;'"),
    ("&lt; 4", "&less; 4", 13, "write '&amp;'"),
    ("&lt; 4", "< 4", 13, "malformed XML"),
    ("</sessions>", "</sessions>\n<sessions/>", 23, "outside the root"),
    ("load:*", "load:\udcff", 11, "0xFF is not UTF-8"),
    ("load:*", "load:\0", 11, "control character"),
    ("<name>c</name>", "<nmae>c</nmae>", 9, "did you mean 'name'?"),
    ("<name>c</name>", "", 8, "lacks <name>"),
    ("<name>c</name>", "<name>c</name><name>d</name>", 9, "a second <name>"),
    ("<name>c</name>", "<name>../c</name>", 8, "cannot be a channel's name"),
    ("<name>c</name>", "<name>c</name><subbuffer_size>-1</subbuffer_size>", 9, "'-1' is not a number"),
    ("<name>c</name>", "<name>c</name><subbuffer_size>1073741824</subbuffer_size>", 8, "limit is 1 GiB"),
    ("<name>c</name>", "<name>" + "<a>" * 100_000 + "</a>" * 100_000 + "</name>", 9, "only text"),
    ("café", "a/b", 5, "cannot be the name"),
    ("<started>true", "<started>yes", 18, "'yes' is not one of"),
    ("<started>", "<?furrow clock=sundial?><started>", 18, "unknown setting"),
    ("&gt; 1", "= 1", 12, "column 8"),
    ("UST", "KERNEL", 7, "the domain KERNEL is not supported"),
    ("UST", "JUL", 9, "the channel of this domain is lttng_jul_channel"),
    ("MMAP", "SPLICE", 9, "SPLICE"),
    ("<name>load:*", "<type>SYSCALL</type><name>load:*", 11, "'SYSCALL' are not supported"),
    (
        "<filter>",
        "<loglevel_type>RANGE</loglevel_type><loglevel>15</loglevel><filter>",
        12,
        "between 0 and 14",
    ),
    ("VPID", "HOSTNAME", 15, "unknown context 'hostname'"),
    (
        "</channels>",
        "</channels><process_attr_trackers><uid_process_attr_tracker/></process_attr_trackers>",
        16,
        "the uid tracker is not supported",
    ),
    ("<path>out", "<path>ftp://out", 19, "'ftp://out' is not supported"),
    (GOOD, "", 1, "no element"),
    (GOOD, "<session/>", 1, "not <sessions>"),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_mistake_is_told_by_line_and_cause_and_loads_nothing(furrow, line_end):
    folder = furrow.folder / "saved"
    folder.mkdir()
    (folder / "a.lttng").write_text("<sessions><session><name>other</name></session></sessions>")
    for old, new, line, cause in MISTAKES:
        text = GOOD.replace(old, new).replace("\n", line_end)
        (folder / "b.lttng").write_bytes(text.encode(errors="surrogateescape"))
        message = furrow("load", "-i", "saved", status=1).stderr
        assert message.startswith(f"furrow: error: {folder}/b.lttng:{line}: ") and cause in message
    assert names(furrow) == [] and not (furrow.folder / "out").exists()


def test_one_session_loads_from_among_those_that_cannot(furrow):
    (furrow.folder / "s.lttng").write_text(GOOD.replace("UST", "KERNEL"))
    furrow("load", "-i", "s.lttng", "first")
    assert names(furrow) == ["first"]


def test_the_attribute_files_of_macos_are_passed_over(furrow):
    furrow("create", "kept", "--no-output")
    furrow("save", "-o", "saved")
    furrow("destroy")
    (furrow.folder / "saved/._kept.lttng").write_bytes(b"\0\5\26\7\0\2\0\0Mac OS X        ")
    furrow("load", "-i", "saved")
    assert names(furrow) == ["kept"]


def test_the_daemon_loads_the_auto_folder(furrow):
    trace = furrow.start()
    furrow("save", "-o", ".lttng/sessions/auto")
    furrow("create", "kept", "--no-output")
    furrow("save", "kept", "-o", ".lttng/sessions/auto")
    furrow("enable-event", "x")
    furrow("destroy", trace.name)
    (furrow.folder / "bad.lttng").write_text("\n<sessions>")
    assert "bad.lttng:2: " in furrow.run("lttng-sessiond", "-d", "--load=bad.lttng", status=1).stderr

    furrow.run("lttng-sessiond", "--daemonize")
    supervisor = int((furrow.folder / ".lttng/lttng-sessiond.pid").read_text())
    try:
        furrow.run(furrow.load, "emit=5")
        assert len(furrow.status("kept")["channels"]) == 1
    finally:
        os.kill(supervisor, signal.SIGTERM)
    eventually(lambda: not Path(f"/proc/{supervisor}/exe").exists())
    assert furrow.sequences(trace) == {0: counted(5)}
