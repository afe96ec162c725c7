"""Plots how long the callbacks of a ROS 2 trace take. It needs pandas, pyarrow and matplotlib.

Usage: python3 callback_latencies.py TRACE PICTURE.png
"""

import sys

import furrow
from matplotlib.figure import Figure  # type: ignore

MOST_CALLBACKS = 8


def main(path: str, picture: str) -> None:
    trace = furrow.open(path)
    # Furrow has paired each callback_start with its end. A callback goes by its address in a process.
    keys = ["host", "pid", "callback"]
    runs = trace.table(
        "ranges", [*keys, "begin_ns", "duration_ns"], where=[("name", "==", "ros2:callback")]
    ).to_pandas()
    # Nodes name their callbacks once, as they start.
    names = trace.table("ros2:rclcpp_callback_register", ["host", "vpid", "callback", "symbol"]).to_pandas()
    runs = runs.merge(names.rename(columns={"vpid": "pid"}).drop_duplicates(keys), on=keys, how="left")
    runs["name"] = runs.symbol.fillna(runs.callback.map(hex)).str.slice(0, 70)
    runs["second"] = (runs.begin_ns - runs.begin_ns.min()) / 1e9
    runs["ms"] = runs.duration_ns / 1e6

    summary = runs.groupby(["pid", "callback", "name"]).ms.describe(percentiles=[0.5, 0.99])
    summary = summary.sort_values("99%", ascending=False).head(MOST_CALLBACKS)
    print(
        summary[["count", "50%", "99%", "max"]].droplevel("callback").to_string(float_format="{:.3f}".format)
    )

    figure = Figure(figsize=(11, 7), layout="constrained")
    axes = figure.subplots()
    for pid, callback, name in summary.index:
        own = runs[(runs.pid == pid) & (runs.callback == callback)]
        axes.plot(own.second, own.ms, ".", markersize=3, label=f"{pid} {name}".replace("$", r"\$"))
    axes.set(xlabel="seconds", ylabel="duration (ms)", yscale="log", title="The slowest callbacks")
    figure.legend(loc="outside lower center", fontsize="small", markerscale=3)
    figure.savefig(picture)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
