"""`furrow query`, held against SQLite on the same rows and against the reports."""

import json
import random
import signal
import sqlite3

import pytest

import made_traces as made
from harness import eventually, not_sanitized
from profiles import profile, requests_program
from scripted_traces import Script, report


def query(furrow, trace, sql, *options):
    folder = trace.write(furrow.fresh("trace")) if isinstance(trace, Script) else trace
    lines = furrow("query", "--format=jsonl", *options, sql, folder).stdout.splitlines()
    return [tuple(json.loads(line).values()) for line in lines]


QUERIES = [
    *(f"select count(*), sum(n) from a where n {each} 20" for each in ["=", "!=", "<", "<=", ">", ">="]),
    "select count(*) from a where n > -1 and r < 0.5 and n < 30.5 and t > 'b'",
    "select count(*) from a where n = '7' or t = 7 or t = 'ADA' collate nocase",
    "select count(*) from a where t != 'BOB' collate nocase and n < 9",
    "select count(*) from a where n in (1, 2, 3, 5, 8, 13) or r > 0.9",
    f"select count(*), min(n) from a where time_ns between {made.EPOCH + 50} and {made.EPOCH + 150}",
    "select t, count(*), max(r) from a group by t order by t",
    "select count(*), sum(a.n * b.n) from a join b on a.t = b.t and b.n < a.n",
    "select count(*) from a, b where a.time_ns between b.time_ns and b.time_ns + 9 and b.n > 3",
    "select count(*), count(a.n), count(b.n) from a full join b on a.n = b.n + 25 and b.r < 0.5",
    "select sum((select max(b.n) from b where b.t = a.t and b.time_ns < a.time_ns)) from a",
    "select count(*) from a x join a y on x.n = y.n or x.r = y.r",
    "select sum(n) over (order by time_ns rows 2 preceding) from a order by time_ns limit 9",
]


def test_answers_are_those_of_ordinary_tables(furrow):
    dice, script, model = random.Random(1), Script(), sqlite3.connect(":memory:")
    for name in "ab":
        model.execute(f"create table {name}(time_ns integer, n integer, r real, t text)")
    for time in range(400):
        name = dice.choice("ab")
        fields = {"n": dice.randrange(40), "r": dice.random(), "t": dice.choice(["ada", "bob", "7", ""])}
        script.add(time, name, cpu=dice.randrange(3), **fields)
        model.execute(f"insert into {name} values(?, ?, ?, ?)", (made.EPOCH + time, *fields.values()))
    trace = script.write(furrow.fresh("trace"))
    for sql in QUERIES:
        assert query(furrow, trace, sql) == model.execute(sql).fetchall(), sql


def test_unsigned_values_stay_right(furrow):
    values = [5, 2**64 - 1, 2**63, 2**63 - 1, 10**19]
    script = Script()
    for time, value in enumerate(values):
        script.add(time, "e", v=value)
    trace = script.write(furrow.fresh("trace"))
    assert query(furrow, trace, "select v from e order by v") == [(each,) for each in sorted(values)]
    assert query(furrow, trace, "select max(v), sum(v), median(v) from e") == [
        (2**64 - 1, sum(values), 2**63)
    ]
    for test, count in ("= 18446744073709551615", 1), ("> 0x8000000000000000", 2), ("< 1e19", 3), ("> 5", 4):
        assert query(furrow, trace, f"select count(*) from e where v {test}") == [(count,)]
    assert query(furrow, trace, "select count(*) from e a join e b on a.v < b.v") == [(10,)]
    assert query(furrow, trace, "select max(unsigned(signed(v) & ~255)) from e") == [(2**64 - 256,)]
    assert "not exact" in furrow("query", "select v & 255, signed(v) from e", trace).stderr
    assert furrow("query", "select signed(e.v) & 255 from e", trace).stderr == ""


def test_reals_and_mixed_columns(furrow):
    script = Script()
    for time, (real, mixed) in enumerate([(1.0, 10), (2e19, "text"), (1e300, 7), (5.0, 3)]):
        script.add(time, "e", d=real, m=mixed)
    trace = script.write(furrow.fresh("trace"))
    for test, count in (
        ("d > 1e19", 2),
        ("1e30 > e.d", 3),
        ("d between 2 and 18446744073709551615", 1),
        ("m > 6", 3),
    ):
        assert query(furrow, trace, f"select count(*) from e where {test}") == [(count,)]
    again = "select (select count(*) from e where m > 6 and time_ns > b.d - b.d) from e b, e c"
    assert query(furrow, trace, again) == [(3,)] * 16


def test_percentiles(furrow):
    script = Script()
    for number in range(1, 101):
        script.add(number, "e", v=number)
    sql = (
        "select percentile(v, 99), percentile_cont(v, 0.25), percentile_disc(v, 0.07), median(v / 2.0) from e"
    )
    assert query(furrow, script, sql) == [(99.01, 25.75, 7, 25.25)]
    assert query(furrow, script, "select median(v) from e where v < 0") == [(None,)]


def test_names_and_formats(furrow):
    script = Script()
    script.add(1, "shop:order", time_ns=1, vpid=7, Who='=a,"b"\x1b\n', who="x", items=[1, 2])
    script.add(2, "ranges", id=3)
    trace = script.write(furrow.fresh("trace"))
    sql = 'select "fields.time_ns" as t, Who, items from shop:order'
    assert query(furrow, trace, sql) == [(1, '=a,"b"\x1b\n', "[1,2]")]
    assert furrow("query", sql, trace).stdout.splitlines() == [
        "t  Who             items",
        '1  =a,"b"\\x1b\\x0a  [1,2]',
    ]
    assert furrow("query", "--format=csv", sql, trace).stdout.startswith('t,Who,items\n1,"\'=a,""b""')
    assert query(furrow, trace, "select id from event:ranges") == [(3,)]
    assert query(furrow, trace, "select name, pid, fields ->> 'id' from events") == [
        ("shop:order", 7, None),
        ("ranges", 10, 3),
    ]
    assert query(furrow, trace, "select type from columns where name = 'items'") == [("uint64[]",)]
    assert "shop:order" in furrow("query", "--tables", trace).stdout
    assert furrow("query", "-", trace, input="\ufeffselect 1 as a;\r\nselect 2 as b").stdout.split() == list(
        "a1b2"
    )


@pytest.mark.parametrize(
    "sql, message",
    [
        ('select * from "shop:ordr"', "did you mean 'shop:order'"),
        ('select "totl" from shop:order', "did you mean 'total'"),
        ("select o.totl from shop:order o", "did you mean 'total'"),
        ("select percentil(total, 5) from shop:order", "did you mean 'percentile'"),
        ("select percentile(total, 101) from shop:order", "from 0 to 100"),
        ("selec 1", "syntax error"),
        (" ", "no statement"),
    ],
)
def test_a_wrong_query(furrow, sql, message):
    script = Script()
    script.add(1, "shop:order", total=1.0)
    assert message in furrow("query", sql, script.write(furrow.fresh("trace")), status=2).stderr


def test_losses_and_damage_are_told(furrow):
    packets = [made.packet([made.tick(number)], number, discarded=5 * number) for number in range(3)]
    trace = made.write(furrow.fresh("trace"), packets)
    assert "lost 10 events" in furrow("query", "select 1", trace).stderr
    assert query(furrow, trace, "select sum(count) from losses") == [(10,)]
    damaged = made.write(furrow.fresh("trace"), [packets[0], packets[1][:-5]])
    assert "offset" in furrow("query", "select count(*) from mill:tick", damaged, status=1).stderr


def test_overlapping_snapshots_count_once(furrow):
    with furrow.session(create=["--snapshot"]) as trace:
        program = furrow.serve("pin")
        for _ in range(2):
            program("emit=100")
            furrow("snapshot", "record")
    assert query(furrow, trace, "select count(*) from load:item") == [(200,)]


@not_sanitized
def test_derived_tables_add_up_to_the_reports(furrow):
    program = furrow.build("analysed.cpp", "-finstrument-functions", package="furrow")
    trace, _ = furrow.record(
        "sh", "-c", "$0 leak; $0 lock", program, options=["--memory", "--locks", "--functions"]
    )
    memory, locks, functions = (report(furrow, kind, trace) for kind in ("memory", "locks", "functions"))
    assert query(
        furrow,
        trace,
        "select count(*), sum(bytes), sum(bytes) filter (where freed_ns is null) from allocations",
    ) == [(memory["allocations"], memory["allocated_bytes"], memory["live_bytes"])]
    sites = query(furrow, trace, "select function, line, count(*) from allocations group by 1, 2")
    assert (
        memory["sites"][0]["function"],
        memory["sites"][0]["line"],
        memory["sites"][0]["allocations"],
    ) in sites
    assert query(
        furrow, trace, "select count(*) from allocations where stack_id not in (select stack_id from stacks)"
    ) == [(0,)]
    assert query(furrow, trace, "select count(*), sum(self_ns) from calls") == [
        (functions["calls"], functions["total_ns"])
    ]
    assert query(furrow, trace, "select sum(duration_ns) from holds") == [(locks["hold_ns"],)]
    assert query(furrow, trace, "select sum(duration_ns) from waits where kind != 'condition'") == [
        (locks["wait_ns"],)
    ]
    assert query(furrow, trace, "select sum(events) from threads") == [(memory["event_count"],)]


@not_sanitized
def test_the_tables_of_a_profile(furrow):
    trace, _ = profile(furrow, requests_program(furrow), "sleep")
    cpu, [kind] = report(furrow, "cpu", trace), report(furrow, "ranges", trace)["ranges"]
    busiest = "select function, sum(cpu_ns) from samples group by 1 order by 2 desc limit 1"
    assert query(furrow, trace, busiest) == [(cpu["functions"][0]["name"], cpu["functions"][0]["self_ns"])]
    assert query(furrow, trace, "select sum(duration_ns) from states where kind = 'running'") == [
        (cpu["running_ns"],)
    ]
    assert ("sleep",) in query(furrow, trace, "select distinct kind from waits join stacks using (stack_id)")
    slowest = kind["slowest"][0]
    assert query(furrow, trace, "select cause, max(duration_ns) from ranges") == [
        (slowest["fields"]["cause"], slowest["duration_ns"])
    ]


def test_an_interrupted_query_leaves_the_former_file(furrow):
    script = Script()
    script.add(1, "e")
    (furrow.folder / "out.csv").write_text("former")
    endless = (
        "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n where i % 99999 = 0"
    )
    child = furrow.spawn(
        furrow.command, "query", "-o", "out.csv", endless, script.write(furrow.fresh("trace"))
    )
    eventually(lambda: list(furrow.folder.glob(".furrow-*")))
    child.send_signal(signal.SIGTERM)
    assert child.wait() == -signal.SIGTERM
    assert (furrow.folder / "out.csv").read_text() == "former" and not list(furrow.folder.glob(".furrow-*"))
