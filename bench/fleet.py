"""How the time of a Spark job grows with the traces, on a local cluster of two executors with a core each."""

import os
import shutil
from collections.abc import Iterator

from frames import PYTHON
from harness import Figure, Furrow, Lttng
from reading import record

EVENTS = 1_000_000
COUNTS = 10, 100
JOB = """
import sys, time, furrow.spark
from pyspark.sql import SparkSession
spark = (SparkSession.builder.master("local-cluster[2,1,1024]").config("spark.ui.enabled", "false")
         .config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
         .config("spark.sql.shuffle.partitions", "2").getOrCreate())
spark.dataSource.register(furrow.spark.Source)
for folder in sys.argv[1:]:
    start = time.perf_counter()
    events = spark.read.format("furrow").options(table="bench:mixed", columns="trace,share").load(folder)
    events.groupBy("trace").max("share").collect()
    print(time.perf_counter() - start)
"""


def measure(furrow: Furrow, lttng: Lttng) -> Iterator[Figure]:
    trace = record(furrow, lttng, EVENTS)
    fleets = [furrow.fresh("fleet") for _ in COUNTS]
    for fleet, count in zip(fleets, COUNTS):
        for host in range(count):
            shutil.copytree(trace, fleet / f"host{host}", copy_function=os.link)
    settings = f"PATH={PYTHON.parent}:{furrow.env['PATH']}", "SPARK_LOCAL_IP=127.0.0.1"
    # The first job warms the executors up.
    times = furrow.run("env", *settings, PYTHON, "-c", JOB, fleets[0], *fleets).split()[1:]
    for count, seconds in zip(COUNTS, times):
        yield Figure(f"{count} traces of {EVENTS:,} events", "s", float(seconds))
