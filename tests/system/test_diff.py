"""`furrow diff` tells changes from noise, and matches across rebuilds."""

import json
import random

import pytest

from harness import not_sanitized
from profiles import busy, profile
from scripted_traces import Script

SOURCE = """#include <stdlib.h>
void* volatile kept;
__attribute__((noipa)) void steady(void) { kept = malloc(500000); }
__attribute__((noipa)) void growing(void) { kept = malloc(SIZE); }
int main(void) { steady(); growing(); return 0; }
"""


def requests(furrow, seed, scale=1.0, slow_share=0.0, name="shop:pay"):
    dice, script, time = random.Random(seed), Script(), 0
    for _ in range(1000):
        script.add(time, name + "_begin")
        time += int(scale * dice.lognormvariate(11, 0.5) * (20 if dice.random() < slow_share else 1))
        script.add(time, name + "_end")
    return script.write(furrow.fresh("trace"))


def changes(furrow, *words, status=0):
    found = json.loads(furrow("diff", "--json", *words, status=status).stdout)["changes"]
    return {(each["name"], each["figure"]): each for each in found}


def test_scatter_is_no_change(furrow):
    traces = [requests(furrow, seed) for seed in range(8)]
    for before, after in zip(traces, traces[1:]):
        assert changes(furrow, "--fail-above=0", before, after) == {}


def test_the_gate(furrow):
    before, slower = requests(furrow, 1), requests(furrow, 2, scale=1.5)
    found = changes(furrow, "--fail-above", "20 %", before, slower, status=3)
    assert found["shop:pay", "p50_ns"]["growth_percent"] == pytest.approx(50, abs=12)
    furrow("diff", "--fail-above=90", before, slower)
    furrow("diff", "--fail-above=0%", slower, before)
    tail = changes(furrow, before, requests(furrow, 3, slow_share=0.04))
    assert ("shop:pay", "p99_ns") in tail and ("shop:pay", "p50_ns") not in tail
    assert "percentage" in furrow("diff", "--fail-above=much", before, slower, status=2).stderr


def test_rare_stalls_and_few_instances(furrow):
    traces = []
    for stall, few in (0, 100_000), (200_000_000, 1_500_000):
        script, time = Script(), 0
        durations = [("a", 260_000 + number + stall * (number % 100 == 0)) for number in range(500)]
        for name, duration in durations + [("few", few + number) for number in range(5)]:
            script.add(time, name + "_begin")
            script.add(time := time + duration, name + "_end")
        traces.append(script.write(furrow.fresh("trace")))
    assert set(changes(furrow, *traces)) == {("a", "mean_ns"), ("few", "p50_ns")}


def test_nothing_in_common_does_not_pass(furrow):
    script = Script()
    script.malloc(1, 16, 100)
    result = furrow(
        "diff", "--fail-above=5", requests(furrow, 1), script.write(furrow.fresh("trace")), status=1
    )
    assert "in common" in result.stderr
    furrow("diff", requests(furrow, 1), requests(furrow, 1, name="other"), status=1)


def test_names_stay_text_on_the_page(furrow):
    name = "<script>alert(1)</script>"
    furrow("diff", "--html=page.html", requests(furrow, 1, name=name), requests(furrow, 2, 3, name=name))
    page = (furrow.folder / "page.html").read_text()
    assert "<script" not in page and "&#60;script&#62;alert(1)" in page


@not_sanitized
def test_across_a_rebuild(furrow):
    traces = []
    for size, blank_lines in (100_000, 0), (300_000, 7):
        (furrow.folder / "app.c").write_text("\n" * blank_lines + SOURCE)
        furrow.run("gcc", "-g", "-O1", f"-DSIZE={size}", "app.c", "-o", "app")
        traces.append(furrow.record("./app", options=["--memory"])[0])
        furrow("pack", "-o", f"{size}.furrow", traces[-1])
    found = changes(furrow, "--fail-above=100", "100000.furrow", traces[1], status=3)
    assert {name for name, _ in found} == {None, "growing"}
    assert [found["growing", "leaked_bytes"][key] for key in ("source", "before", "after")] == [
        "app.c:11",
        100_000,
        300_000,
    ]
    # Without the former binary, none of its functions may seem new.
    assert {name for name, _ in changes(furrow, *traces)} == {None, "(no names)"}
    assert "furrow pack" in furrow("diff", *traces).stderr
    furrow("diff", "--html=page.html", "100000.furrow", "300000.furrow")
    assert 'title="growing&#10;97.7 KiB before, 293' in (furrow.folder / "page.html").read_text()


@not_sanitized
def test_processor_time(furrow):
    short, long = (profile(furrow, busy(furrow), 1, 1, rounds)[0] for rounds in (500, 5000))
    assert changes(furrow, short, long)["heavy", "self_ns"]["growth_percent"] > 200
