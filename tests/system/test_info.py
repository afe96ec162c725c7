"""`furrow info`."""

import json

import pytest

from made_traces import EPOCH, packet, packets, samples, tick, write


@pytest.fixture
def trace(furrow):
    lossy = [packet([], cpu=1, begin=0), packet([samples(7_000_000, [1])], 3, 1, discarded=1234),
             packet([], 4, 1, discarded=1234, begin=9_000_000)]
    return write(furrow.fresh("trace"), packets(range(5, 2005)), lossy)


def test_json(furrow, trace):
    found = json.loads(furrow("info", "--json", trace).stdout)
    assert found.items() >= {
        "events": 2001, "discarded": 1234, "lost_packets": 2, "begin_ns": EPOCH + 5000, "end_ns": EPOCH +
        7_000_000,
        "tracer": "lttng-ust 2.13", "host": "mill", "damaged": False,
        "event_counts": {"mill:tick": 2000, "mill:samples": 1}}.items()
    assert [(stream["events"], stream["discarded"]) for stream in found["streams"]] == [(2000, 0), (1, 1234)]


def test_text(furrow, trace):
    text = furrow("info", trace).stdout
    for part in ("lttng-ust 2.13", "2023-11-14 22:13:20.000005000", "0.006995000 s", "2,000  mill:tick",
                 "channel_1 (1,234 events discarded, 2 packets lost)"):
        assert part in text


def test_quick_gives_the_same_span_and_no_counts(furrow, trace):
    found = json.loads(furrow("info", "--json", "--quick", trace).stdout)
    assert (found["begin_ns"], found["end_ns"]) == (EPOCH + 5000, EPOCH + 7_000_000) and "events" not in found


def test_a_trace_without_events(furrow):
    found = json.loads(furrow("info", "--json", write(furrow.fresh("trace"))).stdout)
    assert (found["events"], found["begin_ns"], found["streams"]) == (0, None, [])


def test_damage_comes_after_the_figures(furrow):
    trace = write(furrow.fresh("trace"), [packet([tick(0), tick(1)])[:-1]])
    result = furrow("info", "--json", trace, status=1)
    assert json.loads(result.stdout).items() >= {"events": 1, "damaged": True}.items()
    assert "channel_0: offset 0" in result.stderr


@pytest.mark.parametrize("language, name", [("ctf-1.8", "CTF 1.8"), ("ctf-2", "CTF 2")])
def test_the_latest_recording_is_the_default(furrow, language, name):
    furrow.record(furrow.build("paced.c", package="furrow"), input="\n" * 3,
                  options=["-e", "paced:*", "--trace-format", language])
    found = json.loads(furrow("info", "--json").stdout)
    assert found["event_counts"] == {"paced:line": 3} and found["traces"][0]["format"] == name
    assert found["tracer"].startswith("Furrow ")
    assert furrow("view").stdout.endswith("{ number = 2 }\n")
