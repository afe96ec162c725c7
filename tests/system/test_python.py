"""The modules furrow and lttngust, and lttng-gen-tp."""

import json
import re

import pytest

from harness import eventually, not_sanitized

PYTHON = "/usr/bin/python3"
pytestmark = not_sanitized


def recorded(furrow, script, *options):
    trace, result = furrow.record(
        PYTHON, "-Bc", script, options=["-x", "lttng_ust_statedump:*", "-x", "furrow_process:*", *options]
    )
    return (
        [json.loads(line) for line in furrow("view", "--format=jsonl", trace).stdout.splitlines()],
        trace,
        result,
    )


def test_the_handler_keeps_all_of_a_record_and_changes_no_level(furrow):
    events, trace, result = recorded(
        furrow,
        r"""
import furrow, logging
log = logging.getLogger("shop")
log.addHandler(logging.StreamHandler())
log.addHandler(furrow.Handler())
assert log.getEffectiveLevel() == logging.WARNING
def pay():
    log.info("unwanted")
    log.warning("%d up", 3)
    try:
        1 / 0
    except ZeroDivisionError:
        log.exception("failed", extra={"order": 7, "who": object})
pay()
loop = []
loop.append(loop)
log.error("nul \0 lone \udc80 é", extra={"loop": loop})
log.error("%d", "not a number")
""",
    )
    plain, detailed, odd = (event["fields"] for event in events)
    assert list(plain) == [
        "asctime",
        "msg",
        "logger_name",
        "funcName",
        "lineno",
        "int_loglevel",
        "thread",
        "threadName",
    ]
    assert (
        re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}", plain.pop("asctime"))
        and plain.pop("thread") > 0
    )
    assert list(plain.values()) == ["3 up", "shop", "pay", 9, 30, "MainThread"]
    assert detailed["msg"] == "failed" and detailed["traceback"].endswith(
        "ZeroDivisionError: division by zero"
    )
    assert json.loads(detailed["extra"]) == {"order": 7, "who": "<class 'object'>"}
    assert odd["msg"] == r"nul \x00 lone \udc80 é" and json.loads(odd["extra"]) == {"loop": "[[...]]"}
    assert result.stderr.count("--- Logging error ---") == 2 and len(furrow.lines(trace)) == 3


def test_scopes_and_counters_share_the_timeline_of_c_code(furrow):
    events, trace, _ = recorded(
        furrow,
        f"""
import asyncio, furrow, os, subprocess
@furrow.scope("py:wait")
async def wait():
    await asyncio.sleep(0.01)
with furrow.scope("py:job", id=7):
    subprocess.run([{str(furrow.load)!r}, "emit=1"])
    furrow.counter("py:depth", 2.5)
    furrow.event("py:note", name=None, done=True, low=-1)
    furrow.event("py:note", name=3)
    if os.fork() == 0:
        furrow.event("py:child")
        os._exit(0)
    os.wait()
asyncio.run(wait())
""",
    )
    assert [(event["name"], event["fields"]) for event in events] == [
        ("py:job_begin", {"id": 7}),
        ("load:item", {"number": 0, "writer": 0, "text": "plain"}),
        ("py:depth", {"value": 2.5}),
        ("py:note", {"name": "None", "done": 1, "low": -1}),
        ("py:note", {"name": 3}),
        ("py:child", {}),
        ("py:job_end", {"id": 7}),
        ("py:wait_begin", {}),
        ("py:wait_end", {}),
    ]
    ranges = {
        row["name"]: row for row in json.loads(furrow("report", "ranges", "--json", trace).stdout)["ranges"]
    }
    assert ranges["py:wait"]["total_ns"] >= 10_000_000 and ranges["py:job"]["count"] == 1


def test_odd_names_and_values_harm_neither_program_nor_trace(furrow):
    events, trace, result = recorded(
        furrow,
        """
import decimal, furrow, logging
class Broken:
    def __str__(self): raise KeyError
try:
    furrow.event("")
except ValueError as error:
    print(error)
furrow.event("py:odd", _a=1, a=Broken())
furrow.counter("py:price", decimal.Decimal("2.5"))
logging.getLogger().addHandler(furrow.Handler())
logging.error("kept", extra={"who": Broken()})
""",
    )
    odd, price, record = (event["fields"] for event in events)
    assert odd == {"_a": 1, "a_2": "<str() failed for <class '__main__.Broken'>>"}
    assert price == {"value": 2.5} and "Broken object" in record["extra"]
    assert result.stdout == "an event needs a name\n" and len(furrow.lines(trace)) == 3


def test_made_up_names_take_bounded_memory(furrow):
    events, _, result = recorded(
        furrow,
        "import furrow\nfurrow._events.MOST_TYPES = 3\nfor n in range(5): furrow.event(f'py:{n}', n=n)",
    )
    assert [event["name"] for event in events] == ["py:0", "py:1", "py:2", "python:other", "python:other"]
    assert (
        events[4]["fields"] == {"name": "py:4", "fields": "{'n': 4}"}
        and result.stderr.count("RuntimeWarning") == 1
    )


def test_lttngust_follows_sessions_as_they_come_and_go(furrow):
    program = furrow.spawn(
        PYTHON,
        "-Bu",
        "-c",
        """
import lttngust, logging, sys
logging.basicConfig(stream=sys.stdout, format="%(message)s")
for line in sys.stdin:
    logging.getLogger("other").error("unwanted")
    logging.getLogger("shop.cart").debug("too low")
    logging.getLogger("shop.cart").info(line.strip())
""",
    )

    def log(text):
        program.stdin.write(text + "\n")
        program.stdin.flush()
        assert [program.stdout.readline() for _ in range(3)][2] == text + "\n"

    log("before")
    with furrow.session(("enable-event", "--python", "shop.*", "--loglevel=PYTHON_INFO")) as trace:
        furrow(
            "add-trigger",
            "--condition=event-rule-matches",
            "--type=python",
            "--name=other",
            "--capture=msg",
            "--action=notify",
        )
        log("during")
    log("after")
    assert [re.search(r'msg = "(\w+)"', line)[1] for line in furrow.events(trace)] == ["during"]
    eventually(lambda: furrow("notifications").stdout.count('msg = "unwanted"') == 2)


@pytest.mark.parametrize(
    "setup, messages",
    [
        ("import lttngust; root.addHandler(own)", ["low", "own: high"]),
        ("import lttngust; root.info('early'); root.addHandler(own)", ["early", "low", "own: high"]),
        ("import lttngust; shop.addHandler(own)", ["low", "own: high"]),
        ("import lttngust; shop.addHandler(own); shop.propagate = False", ["own: high"]),
        ("root.addHandler(furrow.Handler()); shop.addHandler(own)", ["own: high"]),
        ("import lttngust; root.addHandler(MemoryHandler(10, target=own))", ["low", "high"]),
        ("import lttngust; root.addHandler(QueueHandler(copies))", ["low", "high"]),
    ],
)
def test_a_record_that_reaches_several_handlers_is_recorded_once(furrow, setup, messages):
    script = f"""
import furrow, logging, pickle, queue
from logging.handlers import MemoryHandler, QueueHandler
root, shop, copies = logging.getLogger(), logging.getLogger("shop"), queue.Queue()
own = furrow.Handler(logging.WARNING)
own.setFormatter(logging.Formatter("own: %(message)s"))
{setup}
shop.info("low")
shop.warning("high")
for copy in copies.queue:
    own.handle(copy)
    assert b"furrow" not in pickle.dumps(vars(copy))
"""
    assert [event["fields"]["msg"] for event in recorded(furrow, script)[0]] == messages


TEMPLATE = """\ufeff/* TRACEPOINT_EVENT(wrong, in_a_comment) */\r
#include <stdint.h>\r
TRACEPOINT_EVENT(\r
    // The provider.\r
    made, item, TP_ARGS(uint8_t, number), TP_FIELDS(ctf_integer(uint8_t, number, number)))\r
TRACEPOINT_LOGLEVEL(made, item, TRACE_INFO) // no line feed"""


@pytest.mark.parametrize(
    "outputs", [[], ["-o", "made/my-events.o", "-o", "made/my-events.h", "--output=made/my-events.c"]]
)
def test_lttng_gen_tp_makes_a_provider(furrow, outputs):
    (furrow.folder / "made").mkdir()
    (furrow.folder / "made/my-events.tp").write_text(TEMPLATE)
    (furrow.folder / "main.c").write_text(
        '#include "made/my-events.h"\nint main(void) { tracepoint(made, item, 7); }'
    )
    furrow.run("lttng-gen-tp", "made/my-events.tp", *outputs, env={"CFLAGS": "-Wall -Werror"})
    furrow.run("gcc", "-I.", "main.c", "made/my-events.o", "-llttng-ust")
    assert furrow.events(furrow.record("./a.out", options=["--no-context"])[0]) == [
        "made:item: { number = 7 }"
    ]


def test_a_field_may_be_named_like_the_length_of_a_sequence(furrow):
    (furrow.folder / "made.tp").write_text(
        'TRACEPOINT_EVENT(made, item, TP_ARGS(), TP_FIELDS(ctf_sequence_text(char, key, "abc", unsigned, 2)'
        " ctf_integer(int, key_length, 3)))"
    )
    (furrow.folder / "main.c").write_text('#include "made.h"\nint main(void) { tracepoint(made, item); }')
    furrow.run("lttng-gen-tp", "made.tp")
    furrow.run("gcc", "-I.", "main.c", "made.o", "-llttng-ust")
    assert furrow.events(furrow.record("./a.out", options=["--no-context"])[0]) == [
        'made:item: { _key_count = 2, key = "ab", key_length = 3 }'
    ]


def test_lttng_gen_tp_names_a_mistake(furrow):
    (furrow.folder / "two.tp").write_text("TRACEPOINT_EVENT(a, x)\n/*\n*/ LTTNG_UST_TRACEPOINT_EVENT(b, y)")
    assert "two.tp:3: the provider b" in furrow.run("lttng-gen-tp", "two.tp", status=1).stderr
    assert "absent.tp" in furrow.run("lttng-gen-tp", "absent.tp", status=1).stderr
    assert not list(furrow.folder.glob("*.[hco]"))
