"""pandas, Polars and DuckDB on traces, and on what `furrow export --to parquet` writes."""

import signal

from environment import run_python, settings
from harness import REPOSITORY, eventually
from scripted_traces import Script


def orders():
    script = Script()
    for number in range(5):
        script.add(
            number, "shop:order", id=2**64 - 1 - number, total=number / 2, items=[1] * number, who=b"a\xff"
        )
    script.add(9, "shop:order", total=9.0)
    script.add(10, "../up", id=1)
    return script


def test_each_library(furrow):
    script = """
        import sys, duckdb, furrow, polars, pyarrow
        orders = furrow.open(sys.argv[1]).table("shop:order")
        ids = [2**64 - 1 - number for number in range(5)]
        table = pyarrow.table(orders)
        table.validate(full=True)
        assert table["items"].to_pylist()[:3] == [[], [1], [1, 1]] and table["who"][0].as_py() == "a\\ufffd"
        assert orders.to_pandas().id.dropna().tolist() == ids
        assert orders.to_polars()["id"].to_list() == ids + [None]
        assert duckdb.sql("select max(id), sum(total) from orders").fetchone() == (2**64 - 1, 14.0)
    """
    run_python(furrow, script, orders().write(furrow.fresh("trace")))


def test_parquet(furrow):
    trace, folder = orders().write(furrow.fresh("trace")), furrow.fresh("parquet")
    furrow("export", "--to=parquet", "-o", folder, "--begin=+2ns", trace, env=settings(furrow))
    assert {path.name for path in folder.iterdir()} == {"shop.order", "%2E.%2Fup", "threads", "processes"}
    script = """
        import sys, duckdb
        found = duckdb.sql(f"select count(*), max(id) from '{sys.argv[1]}/*.parquet'").fetchone()
        assert found == (4, 2**64 - 3)
    """
    run_python(furrow, script, folder / "shop.order")
    refusal = furrow("export", "--to=parquet", "-o", folder, trace, env=settings(furrow), status=1)
    assert "is not an empty folder" in refusal.stderr


def test_an_interrupted_export_leaves_nothing(furrow):
    trace, _ = furrow.record(furrow.load, "emit=8000000", options=["--lossless"])
    export = furrow.spawn(
        furrow.command, "export", "--to=parquet", "-o", "out/parquet", trace, env=settings(furrow)
    )
    eventually(lambda: list(furrow.folder.glob("out/.furrow-*")))
    export.send_signal(signal.SIGTERM)
    assert export.wait() == -signal.SIGTERM and not list((furrow.folder / "out").iterdir())


def test_the_example_for_ros(furrow):
    script = Script()
    script.add(0, "ros2:rclcpp_callback_register", callback=7, symbol="on_image(Image)")
    for number in range(1, 101):
        script.add(number * 10**7, "ros2:callback_start", callback=7)
        script.add(number * 10**7 + number * 10**4, "ros2:callback_end", callback=7)
    example, picture = REPOSITORY / "examples/ros2/callback_latencies.py", furrow.folder / "callbacks.png"
    result = furrow.run(
        "python3", example, script.write(furrow.fresh("trace")), picture, env=settings(furrow)
    )
    assert result.stdout.split()[-5:] == ["on_image(Image)", "100.000", "0.505", "0.990", "1.000"]
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_pip_installs_from_a_git_url(furrow):
    trace, target = orders().write(furrow.fresh("trace")), furrow.fresh("site")
    furrow.env = furrow.plain_env
    pip = "python3", "-m", "pip", "install", "--no-index", "--target", target, f"git+file://{REPOSITORY}"
    furrow.run(*pip, env=settings(furrow), timeout=1800)
    furrow.env = furrow.plain_env | {"PYTHONPATH": str(target)}
    script = """
        import sys, furrow
        assert furrow.__file__.startswith(sys.argv[2])
        assert len(furrow.open(sys.argv[1]).table("shop:order").to_pandas()) == 6
    """
    run_python(furrow, script, trace, target)
    assert (target / "furrow/py.typed").exists()
    recorded, _ = furrow.record(
        "python3", "-c", "import furrow; furrow.event('a:b', c=1)", env=settings(furrow)
    )
    assert "c = 1" in furrow("view", "-e", "a:b", recorded).stdout
