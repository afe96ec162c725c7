"""A folder with the traces of several hosts, whose processes have the same ids."""

import csv
import json

import perfetto
from made_traces import parse
from scripted_traces import Script, pick, report


def fleet(furrow):
    """The host with the first event has the last process too."""
    folder = furrow.fresh("traces")
    for time, host in enumerate(["north", "south"]):
        script = Script(host=host)
        script.dump(time, {0x10000: "/gone/shop"})
        script.malloc(10 + time, 0x10, 100)
        script.mutex(20 + time, "lock_acq", 0x50)
        script.mutex(30 + time, "unlock", 0x50)
        if host == "north":
            script.add(40, "shop:late", vpid=11)
        script.write(folder / host / "session" / "ust")
    return folder


def test_reports_keep_hosts_apart_and_name_them(furrow):
    folder = fleet(furrow)
    memory = report(furrow, "memory", folder)
    assert memory["live_bytes"] == 200 and [row["host"] for row in memory["processes"]] == ["north", "south"]
    locks = report(furrow, "locks", folder)["locks"]
    assert [pick(row, "host", "hold_ns") for row in locks] == [("north", 10), ("south", 10)]
    text = furrow("report", folder).stdout
    assert "; 2 hosts" in text and text.count("north: shop 10") == text.count("south: shop 10") == 3
    assert "north:" not in furrow("report", folder / "north").stdout


def test_exports_name_the_host_and_keep_the_real_id_in_sight(furrow):
    output = furrow.fresh("export")
    furrow("export", "--to=perfetto", "-o", output, fleet(furrow))
    tracks = perfetto.Trace(output.read_bytes()).tracks
    assert {track.name: track.pid for track in tracks if track.pid and not track.tid} == {
        "north: shop": 10,
        "south: shop 10": 1_000_000_001,
        "north: process": 11,
    }
    assert all(track.tid == track.pid for track in tracks if track.tid)


def test_listings_have_the_host_only_if_there_are_several(furrow):
    folder = fleet(furrow)
    view = "view", "-e", "*:malloc"
    events = parse(furrow(*view, "--format=jsonl", folder).stdout)
    assert [event["host"] for event in events] == ["north", "south"]
    rows = csv.DictReader(furrow(*view, "--format=csv", folder).stdout.splitlines())
    assert [pick(row, "trace.host", "size") for row in rows] == [("north", "100"), ("south", "100")]
    assert "host" not in json.loads(furrow(*view, "--format=jsonl", folder / "south").stdout)
