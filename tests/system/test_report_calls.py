"""Calls that are suspended, thrown out of, cut off with their thread, or held up by the collector."""

import time

import pytest

from harness import Served, not_sanitized
from scripted_traces import by_name, report

pytestmark = not_sanitized


def profile(furrow, what, *flags, compiler="g++", options=("--functions",)):
    program = furrow.build(
        "switching.cpp", "-std=c++17", "-finstrument-functions", *flags, compiler=compiler, package=None
    )
    return report(furrow, "functions", furrow.record(program, what, options=options)[0], "--top=all")


def paths_to(functions, name):
    path, found = [], {}
    for node in functions["tree"]:
        path[node["depth"]:] = [node["name"]]
        if node["name"] == name:
            found[" ".join(path)] = node["calls"]
    return found


@pytest.mark.parametrize("option", ["--functions", "--functions=fast"])
def test_a_fiber_has_its_own_calls_and_time(furrow, option):
    functions = profile(furrow, "fibers", options=[option])
    assert (paths_to(functions, "knead"), paths_to(functions, "stir")) == (
        {"baker knead": 3},
        {"cook stir": 4},
    )
    rows = by_name(functions["functions"])
    assert [rows[name]["calls"] for name in ("baker", "cook", "give_way", "switch_to")] == [1, 1, 7, 8]
    assert rows["baker"]["max_ns"] == rows["baker"]["total_ns"]
    assert rows["baker"]["total_ns"] - rows["knead"]["total_ns"] < rows["stir"]["total_ns"] / 2
    assert (functions["unwound_calls"], functions["unmatched_exits"]) == (0, 0)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_an_inlined_function_that_throws_has_ended(furrow, compiler, level):
    functions = profile(furrow, "throw", level, compiler=compiler)
    assert paths_to(functions, "tidy") == {"main recover attempt note tidy": 1}
    assert paths_to(functions, "knead") == {"main recover knead": 1}
    assert functions["unmatched_exits"] == 0


def test_calls_end_with_their_thread(furrow):
    rows = by_name(profile(furrow, "threads", compiler="clang++")["functions"])
    assert rows["leave"]["total_ns"] + rows["doze"]["total_ns"] < rows["end_threads"]["total_ns"]


def test_a_pause_of_the_session_is_not_time_in_a_call(furrow):
    program = furrow.build("load.c", "-finstrument-functions", name="instrumented")
    with furrow.session(("enable-event", "lttng_ust_cyg_profile:*")) as trace:
        served = Served(furrow.spawn(program, "serve", env={"LD_PRELOAD": "liblttng-ust-cyg-profile.so"}))
        served("mark")
        furrow("stop")
        time.sleep(1)
        furrow("start")
        served("mark")
    functions = report(furrow, "functions", trace)
    assert (
        by_name(functions["functions"])["main"]["total_ns"]
        < functions["end_ns"] - functions["begin_ns"] - 1e9
    )
    assert "was stopped for a while" in functions["warnings"][0]


def test_waiting_for_the_collector_is_not_time_in_a_call(furrow):
    program = furrow.build("switching.cpp", "-finstrument-functions", package=None)
    trace, _ = furrow.record(program, "outrun", options=["--functions", "--buffer-size=16K"])
    functions = report(furrow, "functions", trace)
    rows = by_name(functions["functions"])
    assert rows["tidy"]["calls"] == 5000 and functions["end_ns"] - functions["begin_ns"] > 0.9e9
    assert rows["main"]["max_ns"] < 0.5e9 and rows["tidy"]["total_ns"] < 0.5e9
