"""furrow.spark on a cluster of two executors."""

import shutil

from environment import run_python
from scripted_traces import Script

START = """
import sys, furrow.spark
from pyspark.sql import SparkSession, functions
spark = (SparkSession.builder.master("local-cluster[2,1,1024]").config("spark.ui.enabled", "false")
         .config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
         .config("spark.sql.shuffle.partitions", "2").getOrCreate())
spark.dataSource.register(furrow.spark.Source)

def read(table, folder=sys.argv[1], **options):
    return spark.read.format("furrow").options(table=table, **options).load(folder)

def rows(frame):
    return sorted(map(tuple, frame.collect()), key=str)

def failure(action):
    try:
        action()
    except Exception as error:
        return str(error)
    raise AssertionError("it did not fail")
"""


def test_a_fleet(furrow):
    fleet = furrow.fresh("fleet")
    fleet.mkdir()
    for host, extra in ("north", {}), ("south", {"region": "eu"}):
        script = Script(host=host)
        for number in range(10):
            script.add(
                10 * number, "shop:pay_begin", id=number + (2**63 if host == "south" else 0), **extra
            )
            script.add(11 * number, "shop:pay_end")
        script.write(fleet / host)
    furrow("pack", "-o", fleet / "south.furrow", fleet / "south")
    shutil.rmtree(fleet / "south")
    shutil.move(furrow.record(furrow.load, "emit=400000", options=["--lossless"])[0], fleet / "large")
    (fleet / "notes.txt").write_text("three hosts")
    run_python(
        furrow,
        START
        + """
begins = read("shop:pay_begin")
largest = rows(begins.groupBy("host", "region").agg(functions.max("id")))
assert largest == [("north", None, 9), ("south", "eu", 2**63 + 9)]
totals = rows(read("ranges").groupBy("trace").agg(functions.sum("duration_ns")))
assert totals == [("north", 45), ("south", 45)]

items = read("load:item", partitionBytes=2_000_000)
assert items.rdd.getNumPartitions() >= 4
summary = functions.count("*"), functions.countDistinct("number"), functions.sum("number")
assert rows(items.agg(*summary)) == [(400000, 400000, 400000 * 399999 // 2)]
# One frame with a filter, and then without: a reader must not keep the filter.
assert items.filter("number >= 399990 and text = 'plain'").count() == 10
assert items.count() == 400000
assert items.filter("number < 5").union(items.filter("number > 399997")).count() == 7
assert read("load:item", filter="number >= 399990", traces="l*").count() == 10
assert read("shop:pay_begin", traces="north").rdd.getNumPartitions() == 1
assert read("shop:pay_begin", begin="+50ns").count() == 10

spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
assert items.filter("number < 5").count() == 5 and items.count() == 400000
pushed = lambda table: read(table, pushdown=True)
assert pushed("load:item").filter("number >= 399990 and text = 'plain'").count() == 10
assert pushed("shop:pay_begin").filter("host = 'south'").rdd.getNumPartitions() == 1
assert pushed("shop:pay_begin").filter("trace = 'nowhere'").count() == 0
assert pushed("shop:pay_begin").filter(f"id > {2**63 + 4}").count() == 5
assert "did you mean 'load:item'" in failure(lambda: read("load:itme", sys.argv[1] + "/large").count())
""",
        fleet,
    )


def test_damage_names_its_trace(furrow):
    for name in "cut", "bare":
        for host in "north", "south":
            script = Script(host=host)
            for number in range(100):
                script.add(number, "shop:order", id=number)
            script.write(furrow.folder / name / host)
    [stream] = (furrow.folder / "cut/south").glob("c*")
    stream.write_bytes(stream.read_bytes()[:1000])
    (furrow.folder / "bare/south/metadata").unlink()
    run_python(
        furrow,
        START
        + """
for folder in sys.argv[1:]:
    assert folder + "/south" in failure(lambda: read("shop:order", folder).count())
    assert read("shop:order", folder, allowDamage=True).filter("host = 'north'").count() == 100
""",
        furrow.folder / "cut",
        furrow.folder / "bare",
    )
