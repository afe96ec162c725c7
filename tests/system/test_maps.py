"""Counter maps."""

import sqlite3

import pytest

from harness import eventually


def count(furrow, session, key, *rule, name="t", channel="counts"):
    furrow(
        "add-trigger",
        f"--name={name}",
        "--condition=event-rule-matches",
        *rule,
        "--action=incr-map-value",
        f"--session={session}",
        f"--channel={channel}",
        f"--key={key}",
    )


def exported(furrow):
    database = sqlite3.connect(":memory:")
    database.executescript(furrow("export-maps").stdout)
    return dict(database.execute("select key, sum(value) from vmap group by key"))


@pytest.mark.parametrize("tunables", ["", "glibc.pthread.rseq=0"])
@pytest.mark.parametrize("owner", ["user", "process"])
def test_counts_are_exact(furrow, owner, tunables):
    session = furrow.start(("add-map-channel", "counts", f"--buffer-ownership={owner}")).name
    count(furrow, session, "{{{provider_name}}} {event_name}", "--name=load:*")
    count(furrow, session, "low", "--name=load:item", "--filter=number < 10", name="u")
    env = {"GLIBC_TUNABLES": tunables}
    alarms = int(
        furrow.run(
            furrow.load, "each=100000", "threads=8", "signals=300000", "fork", "emit=5", "mark=1", env=env
        ).stdout.split()[0]
    )
    assert exported(furrow) == {
        "{load} load:item": 1_100_005 + alarms,
        "{load} load:mark": 1,
        "low": 95 + min(alarms, 10),
    }


def test_counting_follows_start_stop_and_clear(furrow):
    program = furrow.serve()
    session = furrow.start(("add-map-channel", "counts")).name
    count(furrow, session, "all", "--name=load:item")
    program("emit=3")
    furrow("stop")
    program("emit=100")
    furrow("start")
    program("emit=4")
    assert exported(furrow) == {"all": 7}
    furrow("clear")
    program("emit=2")
    furrow("remove-trigger", "t")
    program("emit=100")
    assert exported(furrow) == {"all": 2}


@pytest.mark.parametrize("policy, expected", [("per-event", 5), ("per-rule-match", 10)])
def test_two_rules_with_one_key(furrow, policy, expected):
    session = furrow.start(("add-map-channel", "counts", f"--update-policy={policy}")).name
    count(furrow, session, "k", "--name=load:*")
    count(furrow, session, "k", "--name=load:item", name="u")
    furrow.run(furrow.load, "emit=5")
    assert exported(furrow) == {"k": expected}


def test_the_counts_of_ended_processes_can_be_dropped(furrow):
    channel = ("add-map-channel", "counts", "--buffer-ownership=process", "--dead-process-policy=drop")
    count(furrow, furrow.start(channel).name, "k", "--name=load:item")
    furrow.run(furrow.load, "emit=100")
    program = furrow.serve("emit=3")
    eventually(lambda: exported(furrow) == {"k": 3})
    assert " 3" in furrow("show-maps", f"--pid={program.pid}").stdout


def test_a_key_stays_text(furrow):
    key = "it's'); drop table x; --\x1b[2J"
    count(furrow, furrow.start(("add-map-channel", "counts")).name, key, "--name=load:item")
    furrow.run(furrow.load, "emit=2")
    assert exported(furrow) == {key: 2} and "\x1b" not in furrow("show-maps").stdout


def test_a_full_map_says_so(furrow):
    session = furrow.start(("add-map-channel", "counts", "--max-key-count=1")).name
    count(furrow, session, "{event_name}", "--name=load:*")
    furrow.run(furrow.load, "emit=2", "mark=1")
    assert len(exported(furrow)) == 1
    shown = furrow("show-maps")
    assert "--max-key-count" in shown.stdout + shown.stderr


def test_maps_and_their_triggers_are_saved(furrow):
    session = furrow.start(("add-map-channel", "counts")).name
    count(furrow, session, "k", "--name=load:item", "--filter=number > 1")
    furrow("save", "-o", furrow.folder / "saved")
    furrow("remove-trigger", "t")
    furrow("destroy")
    furrow("load", "-i", furrow.folder / "saved")
    furrow("set-session", session)
    furrow.run(furrow.load, "emit=5")
    assert exported(furrow) == {"k": 3}


def test_the_machine_interface_and_a_misspelt_channel(furrow):
    session = furrow.start(("add-map-channel", "counts")).name
    count(furrow, session, "k", "--name=load:item")
    count(furrow, session, "k", "--name=load:item", name="u", channel="cuonts")
    furrow.run(furrow.load, "emit=5")
    assert (
        '<value has_overflow="false">5</value>' in furrow("--mi=xml", "show-maps", "--key-glob=[jk]").stdout
    )
    assert "has no map channel cuonts" in furrow("list-triggers").stderr
