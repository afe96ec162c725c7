"""furrow.open(). The tests with pandas, Polars, DuckDB and Spark are in tests/python."""

import textwrap

import made_traces as made
from harness import REPOSITORY, not_sanitized
from scripted_traces import Script

pytestmark = not_sanitized


def run_python(furrow, script, *words):
    opening = f"import sys; sys.path.append({str(REPOSITORY / 'tests/system')!r})\n"
    opening += "import furrow, pytest; from arrow_rows import read\n"
    return furrow.run("/usr/bin/python3", "-B", "-c", opening + textwrap.dedent(script), *words)


def test_columns_keep_their_types(furrow):
    fields = """integer { size = 8; signed = 1; } _small; u16 _count; u16 _values[_count];
        floating_point { exp_dig = 8; mant_dig = 24; } _ratio; enum : u8 { "idle", "busy" } _state;
        struct { u32 _port; string _name; } _peer; struct { u8 _x; } _points[1]; u64 _id;"""
    metadata = (
        made.PREAMBLE + f'event {{ name = "e"; id = 1; stream_id = 0; fields := struct {{ {fields} }}; }};'
    )
    metadata += 'event { name = "e"; id = 2; stream_id = 0;'
    metadata += 'fields := struct { integer { size = 8; signed = 1; } _id; }; };'
    payload = b"\xff\2\0\3\0\4\0" + b"\0\0\xc0\x3f\1" + b"\x50\0\0\0a\xff\0" + b"\7" + b"\xff" * 8
    packet = made.packet([made.event(1, 1, payload), made.event(2, 2, b"\xfe")])
    script = r"""
        formats, rows = read(furrow.open(sys.argv[1]).table("e"))
        assert formats == {"time_ns": "l", "small": "c", "count": "S", "values": "+l", "ratio": "f",
                           "state": "C", "state_label": "u", "peer.port": "I", "peer.name": "u",
                           "points": "u", "id": "d:20,0", "vtid": "I", "cpu_id": "I"}, formats
        assert rows[0][1:] == (-1, 2, [3, 4], 1.5, 1, "busy", 80, "a\ufffd", '[{"x":7}]', 2**64 - 1, 7, 0)
        assert rows[1][1:] == (*[None] * 9, -2, 7, 0), rows
    """
    run_python(furrow, script, made.write(furrow.fresh("trace"), [packet], metadata=metadata))


def test_many_batches_and_selections(furrow):
    trace, _ = furrow.record(furrow.load, "emit=150000", options=["--lossless"])
    script = """
        trace = furrow.open(sys.argv[1])
        rows = read(trace.table("load:item", ["number", "time_ns"]))[1]
        assert [number for number, _ in rows] == list(range(150000))
        where = [("number", "<", 2), ("text", "==", "plain")]
        assert read(trace.table("load:item", "number", where))[1] == [(0,), (1,)]
        later = furrow.open(sys.argv[1], begin=rows[-1][1], filter="number > 7")
        assert read(later.table("load:item", ["number"]))[1][-1] == (149999,)
        # A stream that nobody reads to its end.
        trace.table("load:item").__arrow_c_stream__()
        for wrong, hint in [(("load:itme",), "'load:item'"), (("load:item", ["numbr"]), "'number'"),
                            (("load:item", None, [("text", "==", 1)]), "cannot be compared")]:
            with pytest.raises(furrow.Error, match=hint):
                trace.table(*wrong)
    """
    run_python(furrow, script, trace)


def test_losses_warn_and_damage_raises(furrow):
    packets = [made.packet([made.tick(number)], number, discarded=5 * number) for number in range(2)]
    unknown = made.packet([made.tick(0), made.event(5, 99, b"")])
    script = """
        with pytest.warns(furrow.TraceWarning, match="lost 5 events"):
            furrow.open(sys.argv[1])
        with pytest.raises(furrow.Error, match=sys.argv[2]):
            furrow.open(sys.argv[2], warn=True)
        with pytest.raises((OSError, furrow.Error), match="no event class with id 99"):
            read(furrow.open(sys.argv[3]).table("mill:tick"))
        tolerant = furrow.open(sys.argv[3], allow_damage=True)
        assert len(read(tolerant.table("mill:tick"))[1]) == 1 and tolerant.damage
    """
    traces = packets, [packets[0][:-3]], [unknown]
    run_python(furrow, script, *(made.write(furrow.fresh("trace"), each) for each in traces))


def test_a_traced_program_does_not_load_the_reader(furrow):
    run_python(
        furrow, 'assert "libdw" not in open("/proc/self/maps").read() and "furrow._tables" not in sys.modules'
    )


def test_parquet_says_what_it_lacks(furrow):
    script = Script()
    script.add(1, "e")
    (furrow.folder / "pyarrow.py").write_text("raise ImportError")
    words = "export", "--to=parquet", "-o", "out", script.write(furrow.fresh("trace"))
    result = furrow(*words, env={"PYTHONPATH": str(furrow.folder), "PATH": "/usr/bin"}, status=1)
    assert "needs pyarrow" in result.stderr and not (furrow.folder / "out").exists()
