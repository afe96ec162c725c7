"""`report cpu`, and the exports and the page of a profile."""

import os
import re
import signal
from pathlib import Path

import pytest

import perfetto
from harness import PROGRAMS, eventually, not_sanitized
from pages import click_button, data_of, make_page, open_details, point_of
from profiles import METHODS, busy, launcher, profile, report, requests_program, slow_requests

pytestmark = not_sanitized


def by_name(cpu):
    return {row["name"]: row for row in cpu["functions"]}


@pytest.mark.parametrize(
    "method, flags",
    [
        ("kernel", []),
        ("kernel", ["-static"]),
        ("kernel", ["-no-pie", "-O0"]),
        ("kernel", ["-fuse-ld=lld"]),
        ("timers", []),
    ],
)
def test_samples_share_out_the_time(furrow, method, flags):
    # Timers fire only at the kernel's ticks, so they need a longer run for as many samples.
    rounds = 24000 if method == "timers" else 6000
    command = f"{busy(furrow, *flags)} 1 3 {rounds}; :"
    cpu = report(furrow, "cpu", profile(furrow, "sh", "-c", command, method=method)[0])
    rows = by_name(cpu)
    assert 2 < rows["heavy"]["self_ns"] / rows["light"]["self_ns"] < 4.5
    work = rows["heavy"]["self_ns"] + rows["light"]["self_ns"]
    assert rows["main"]["total_ns"] >= rows["descend"]["total_ns"] >= work > 0.8 * cpu["running_ns"]
    line = cpu["lines"][0]
    assert "heavy's line" in (PROGRAMS / "busy.c").read_text().splitlines()[line["line"] - 1]
    assert cpu["threads"][0]["process"] == "busy"


def test_a_deep_stack_keeps_both_ends(furrow):
    rows = by_name(report(furrow, "cpu", profile(furrow, busy(furrow), 1, 500, 2000)[0]))
    # The kernel copies no stack for the odd sample.
    assert (
        min(rows["main"]["total_ns"], rows["(missing frames)"]["total_ns"])
        >= 0.95 * rows["heavy"]["self_ns"]
        > 0
    )


def test_a_stripped_function_is_one_row(furrow):
    cpu = report(furrow, "cpu", profile(furrow, busy(furrow, "-s"), 1, 0, 3000)[0])
    assert re.fullmatch(r"busy\+0x\w+", cpu["functions"][0]["name"])
    assert cpu["functions"][0]["self_ns"] > 0.6 * cpu["sampled_ns"]


@pytest.mark.parametrize("method", METHODS)
def test_generated_code_is_named(furrow, method):
    trace, result = profile(furrow, busy(furrow), 1, 0, 0, "JS:*fib <a>", method=method)
    Path(result.stdout.strip()).unlink()
    assert report(furrow, "cpu", trace)["functions"][0]["name"] == "JS:*fib <a>"


def test_64_busy_threads(furrow):
    trace, result = profile(furrow, busy(furrow), 64, 0, 300)
    cpu = report(furrow, "cpu", trace)
    assert len(cpu["threads"]) == 64
    assert "dropped" in result.stderr or cpu["sampled_ns"] > 0.9 * cpu["running_ns"]
    assert sum(thread["preempted_ns"] for thread in cpu["threads"]) > 0


def test_what_a_stopped_recorder_misses_is_counted(furrow):
    trace = furrow.fresh("trace")
    script = f"echo; {busy(furrow)} 2 0 8000; echo; read go; {busy(furrow)} 2 0 1000"
    recorder = furrow.spawn(
        *launcher(furrow, "kernel"),
        furrow.command,
        "record",
        "-o",
        trace,
        "--profile=10000",
        "sh",
        "-c",
        script,
    )
    recorder.stdout.readline()
    os.kill(recorder.pid, signal.SIGSTOP)
    recorder.stdout.readline()
    os.kill(recorder.pid, signal.SIGCONT)
    eventually(lambda: "furrow_profile:sample" in furrow("view", trace, status=None).stdout)
    recorder.communicate("\n")
    assert re.search(r"The kernel dropped [\d,]+ records", furrow("report", "cpu", trace).stdout)


def folded(furrow, trace, *options):
    lines = furrow("export", "--to=folded", *options, "-o", "-", trace).stdout.splitlines()
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}


def pprof_rows(furrow, trace, *options):
    """The flat values by function, as pprof itself reads them."""
    path = furrow.fresh("profile")
    furrow("export", "--to=pprof", *options, "-o", path, trace)
    unit = "-unit=B" if "--weight=leaked" in options else "-unit=ns"
    top = furrow.run("go", "tool", "pprof", "-top", "-nodefraction=0", unit, path).stdout
    return {
        name: int(flat)
        for flat, name in re.findall(r"^ *(\d+)(?:ns|B) +(?:\S+ +){4}(.*?)(?: \(inline\))?$", top, re.M)
    }


def test_the_exports_agree_with_the_report(furrow):
    trace, _ = profile(furrow, requests_program(furrow), "mutex", "running")
    cpu = report(furrow, "cpu", trace)
    assert sum(folded(furrow, trace).values()) == sum(pprof_rows(furrow, trace).values()) == cpu["sampled_ns"]
    waited = slow_requests(furrow, trace)["mutex"]["causes"][0]["ns"]
    off_cpu = folded(furrow, trace, "--weight=off-cpu")
    assert [
        weight
        for stack, weight in off_cpu.items()
        if re.search(r";main;.*look_up;.*\[waiting for index_lock\]$", stack)
    ] == [waited]
    assert pprof_rows(furrow, trace, "--weight=off-cpu")["[waiting for index_lock]"] == waited

    furrow("export", "--to=perfetto", "-o", "out.pftrace", trace)
    exported = perfetto.Trace((furrow.folder / "out.pftrace").read_bytes())
    assert (
        len(exported.samples) == cpu["samples"]
        and sum("checksum" in stack for _, stack in exported.samples) > 50
    )
    assert any(each.name.startswith("waiting for index_lock in look_up") for each in exported.slices)


def test_a_heap_profile_for_pprof(furrow):
    source = furrow.folder / "leaking.c"
    source.write_text(
        "#include <stdlib.h>\nvoid* volatile kept;\n"
        "int main(void) { free(kept = malloc(50)); kept = malloc(1234); }"
    )
    trace, _ = furrow.record(furrow.build(source, package=None), options=["--memory"])
    assert pprof_rows(furrow, trace, "--weight=leaked")["main"] == 1234
    assert "--profile" in furrow("export", "--to=pprof", "--weight=cpu", "-o", "none", trace, status=1).stderr


def test_the_page_has_states_causes_and_flames_of_the_zoomed_stretch(furrow, browser):
    trace, _ = profile(furrow, requests_program(furrow), "running", "mutex")
    page = make_page(furrow, trace)
    data = data_of(page)
    begin, end = (
        slow_requests(furrow, trace)["mutex"][key] - int(data["begin"]) for key in ("begin_ns", "end_ns")
    )
    browser.open(page)

    def frames(place):
        return browser.texts(f"{place} .d3-flame-graph-label")

    assert "checksum" in frames("#flame")
    left, height = point_of(browser, begin + 5e6, 0)
    browser.drag(left, point_of(browser, end - 5e6, 0)[0], height)
    eventually(lambda: "checksum" not in frames("#flame"))
    open_details(browser, *point_of(browser, (begin + end) / 2, 0))
    assert "held by compactor in compact_index" in browser.texts(".causes span")[0]
    assert browser.texts(".causes .meanwhile span")[0].startswith("meanwhile waiting for the socket")
    assert "look_up" in frames(".details") and "checksum" not in frames(".details")
    browser.click_at(*point_of(browser, (begin + end) / 2, 1))
    eventually(lambda: browser.texts(".details h3")[0].startswith("waiting for index_lock"))
    click_button(browser, "Off the CPU", within="#flame")
    assert "[waiting for index_lock]" in frames("#flame")
