"""The reader on public traces from other producers, which are not part of the repository.

The corpus is a folder with MANIFEST.tsv and EXPECTED.tsv, at $FURROW_CTF_CORPUS or beside the checkout.
"""

import csv
import hashlib
import json
import os
import re
import struct
from pathlib import Path

import pytest

from harness import REPOSITORY, SANITIZERS
from made_traces import parse

CORPUS = Path(os.environ.get("FURROW_CTF_CORPUS", REPOSITORY.parent / "shared" / "ctf")).resolve()
PLAIN = ["--clock-seconds", "--no-delta", "--color=never"]

pytestmark = pytest.mark.skipif(not (CORPUS / "MANIFEST.tsv").exists(), reason=f"no corpus at {CORPUS}")


def rows(table, column, prefix):
    with (CORPUS / table).open() as file:
        found = [row for row in csv.DictReader(file, delimiter="\t") if row[column].startswith(prefix)]
    assert found
    # A sanitized program takes ten times as long to start.
    return found[::5] if SANITIZERS and len(found) > 100 else found


def events_of(furrow, path):
    return parse(furrow("view", "--format=jsonl", CORPUS / path).stdout)


def with_expected(furrow, expect_format):
    """Each trace's name, our events and the expected text."""
    for row in rows("EXPECTED.tsv", "expect_format", expect_format):
        yield row["path"], events_of(furrow, row["path"]), (CORPUS / (row["path"] + ".expect")).read_text()


def is_enumeration(value):
    return isinstance(value, dict) and list(value) == ["value", "labels"]


def leaves(value):
    """The numbers, strings and empty fields within a value, in order."""
    if is_enumeration(value):
        return [value["value"]]
    if isinstance(value, (dict, list)) and value:
        parts = value.values() if isinstance(value, dict) else value
        return [leaf for part in parts for leaf in leaves(part)]
    return [value]


def test_ctf_1_8_prints_as_in_babeltrace2(furrow):
    for row in rows("MANIFEST.tsv", "path", "valid/"):
        ours = furrow("view", *PLAIN, CORPUS / row["path"]).stdout
        if hashlib.sha256(ours.encode(errors="surrogateescape")).hexdigest() == row["sha256"]:
            continue
        # The sums come from babeltrace2 2.0, which for an empty string may print an earlier event's.
        theirs = furrow.run("babeltrace2", *PLAIN, CORPUS / row["path"]).stdout
        for our_line, their_line in zip(ours.split("\n"), theirs.split("\n"), strict=True):
            assert our_line == their_line or \
                re.fullmatch(re.escape(our_line).replace('""', '"[^"]*"'), their_line), row["path"]


def test_invalid_traces_are_refused_with_a_file_and_a_cause(furrow):
    for row in rows("MANIFEST.tsv", "path", "invalid"):
        messages = furrow("view", CORPUS / row["path"], status=1).stderr
        assert re.search(re.escape(row["path"]) + r"[^:]*: \w", messages)


def test_ctf_2_event_counts(furrow):
    for row in rows("MANIFEST.tsv", "path", "valid-ctf2/"):
        found = json.loads(furrow("info", "--json", CORPUS / row["path"]).stdout)
        assert found["events"] == int(row["events"]), row["path"]


def test_ctf_2_values_equal_those_of_their_twins(furrow):
    def values(event):
        return event["time_ns"], event["name"], leaves(event["context"]), leaves(event["fields"])

    for row in rows("EXPECTED.tsv", "ctf18_twin", "valid/"):
        new, old = (list(map(values, events_of(furrow, row[column]))) for column in ("path", "ctf18_twin"))
        assert new == old, row["path"]


def spelt_like(expected, value):
    """A value as Babeltrace's tests of fields write it. Only `expected` tells bit arrays and blobs."""
    if expected.startswith("["):
        return str([int(bit) for bit in f"{value:0{expected.count(',') + 1}b}"])
    if isinstance(value, str) and expected != "∅":
        return f'"{value}"' if expected.startswith('"') else bytes.fromhex(value).hex(" ")
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return {"0b": bin, "0o": oct, "0x": hex}.get(expected[:2], str)(value)
    if isinstance(value, float):
        return f"{value:.6f}"
    return "~" if value is None else "∅" if not value else value


def test_ctf_2_values_against_babeltraces_fields(furrow):
    for path, [event], text in with_expected(furrow, "bt-field"):
        lines = [re.sub(r"^ *(-( |$))*", "", line) for line in text.splitlines()]
        expected = [leaf for line in lines if (leaf := re.sub(r"^\w+:( |$)", "", line))]
        found = leaves(event["fields"]["root"])
        assert [spelt_like(*pair) for pair in zip(expected, found)] == expected, path
        assert len(found) == len(expected), path


def test_ctf_2_values_against_babeltraces_details(furrow):
    def plain(value):
        return "Empty" if value in ([], {}) else f"{value:.6f}" if isinstance(value, float) else str(value)

    def without_grouping(text):
        is_number = re.fullmatch(r"-?\d[\d,]*|0x[\da-f:]+", text)
        return str(int(re.sub("[,:]", "", text), 0)) if is_number else text

    for path, events, text in with_expected(furrow, "bt-details"):
        blocks = re.findall(r"(?:([\d,]+) ns from origin\]\n)?.*\nEvent `(.*)` .*\n((?: .*\n)*)", text)
        for event, (time, name, body) in zip(events, blocks, strict=True):
            values = re.findall(r"^ +[^:\n]+: (?!Length \d+:)(.*)", body, re.MULTILINE)
            contexts = [value for key, value in event["context"].items() if key != "cpu_id"]
            found = leaves([*contexts, event["fields"]])
            assert event["time_ns"] == (int(without_grouping(time)) if time else None), path
            assert event["name"] == name, path
            assert list(map(plain, found)) == list(map(without_grouping, values)), path


def test_ctf_2_text_against_babeltraces(furrow):
    for path, _, text in with_expected(furrow, "bt-pretty"):
        assert furrow("view", CORPUS / path).stdout == text


def actf_pattern(value):
    """A regular expression for the ways in which the reader `actf` prints a value."""
    if is_enumeration(value):
        label = "|".join(f'"{re.escape(each)}"' for each in value["labels"]) or "nil"
        return f"{actf_pattern(value['value'])}: " + ",".join([f"(?:{label})"] * max(len(value["labels"]), 1))
    if isinstance(value, dict):
        # We number a repeated name.
        members = (re.escape(re.sub(r"_\d$", "", name)) + r"(?:_\d)?: " + actf_pattern(part)
                   for name, part in value.items())
        return r"\{ " + ", ".join(members) + r" \}"
    if isinstance(value, list):
        return r"\[" + ", ".join(map(actf_pattern, value)) + r"\]"
    if isinstance(value, int):
        size = abs(value)
        return ("-" if value < 0 else "") + f"(?:{size:d}|{size:#x}|0{size:o}|{size:#b})"
    if isinstance(value, float):
        single = struct.unpack("f", struct.pack("f", value))[0]
        return f"(?:{value:.6f}|{single:.6f})"
    return "nil" if value is None else f'"?{re.escape(value)}"?'


def test_ctf_2_values_against_actf(furrow):
    for path, events, text in with_expected(furrow, "actf"):
        for event, line in zip(events, text.splitlines(), strict=True):
            if event["fields"]:
                assert re.search(f"event-payload: {actf_pattern(event['fields'])} }}$", line), (path, event)
            for name, value in event["context"].items():
                assert re.search(f"{re.escape(name)}: {actf_pattern(value)}[, ]", line), (path, event)
            if event["time_ns"] is not None and "event-header" in line:
                assert ":{:02}.{:09}] ".format(*divmod(event["time_ns"] % (60 * 10**9),
                                                       10**9)) in line, (path, event)
