"""Why a range was slow."""

import re

import pytest

from harness import eventually, not_sanitized
from profiles import METHODS, functions, launcher, profile, report, requests_program, slow_requests

pytestmark = not_sanitized

PLANTED = {
    "running": ("running", "checksum", None),
    "sleep": ("sleep", "back_off", None),
    "mutex": ("lock", "look_up", "index_lock"),
    "rwlock": ("lock", "read_table", "table_lock"),
    "condition": ("lock", "await_result", "work_done"),
    "socket": ("io", "ask_upstream", r"the socket to 127\.0\.0\.1:\d+"),
    "stdio": ("io", "read_line", r"the socket to 127\.0\.0\.1:\d+"),
    "child": ("other", "run_tool", None),
    "preempted": ("preempted", "render", None),
}


def check_planted(request, name):
    kind, function, target = PLANTED[name]
    # A busy machine adds preemption to any request.
    cause = next(each for each in request["causes"] if each["kind"] != "preempted" or kind == "preempted")
    assert cause["kind"] == kind and {function, "main"} <= set(functions(cause["stack"])), (name, cause)
    assert re.fullmatch(target or "", cause["target"] or "") and cause["ns"] > 40e6
    return cause


@pytest.mark.parametrize("method", METHODS)
def test_each_planted_cause_is_named(furrow, method):
    trace, _ = profile(furrow, requests_program(furrow), *PLANTED, method=method)
    requests = slow_requests(furrow, trace)
    causes = {name: check_planted(requests[name], name) for name in PLANTED}
    holder = causes["mutex"]["holder"]
    assert holder["thread"] == "compactor" and "compact_index" in functions(holder["stack"])
    assert holder["causes"][0]["kind"] == "io" and "ask_upstream" in functions(holder["causes"][0]["stack"])
    assert "write_table" in functions(causes["rwlock"]["holder"]["stack"])
    for name in "condition", "child":
        assert "checksum" in functions(causes[name]["holder"]["causes"][0]["stack"])
    text = furrow("report", "ranges", "--top=12", trace).stdout
    assert re.search(
        r"ms  waiting for index_lock in look_up \(slow_requests.c:\d+\), held by compactor in compact_index",
        text,
    )
    assert ("Timers took these samples" in text) == (method == "timers")
    assert furrow.run("babeltrace2", trace).stderr == ""


@pytest.mark.parametrize("method", METHODS)
def test_each_holder_is_blamed_for_its_own_turn(furrow, method):
    trace, _ = profile(
        furrow, furrow.build("lock_holders.cpp", "-std=c++20", package="furrow"), method=method
    )
    causes = {
        kind["name"]: [
            cause for cause in kind["slowest"][0]["causes"] if cause["target"] and cause["ns"] > 20e6
        ]
        for kind in report(furrow, "ranges", trace)["ranges"]
    }

    def holders(name):
        found = [cause for cause in causes[name] if cause["target"].endswith("_lock")]
        for cause in found:
            assert cause["holder"]["causes"][0]["kind"] == "sleep"
            assert 0.7 * cause["ns"] < sum(each["ns"] for each in cause["holder"]["causes"]) <= cause["ns"]
        return [(cause["holder"]["thread"], cause["holder"]["other_threads"]) for cause in found]

    assert holders("wait:often") == [("often", 4), ("once", 0)]
    assert holders("wait:in_line") == [("first", 0), ("second", 0)]
    assert holders("wait:readers") == [("slow", 0)]
    [timeout] = causes["wait:timeout"]
    assert timeout["description"].startswith("timing out on work_done") and "holder" not in timeout


@pytest.mark.parametrize("method", METHODS)
def test_a_deadlock_is_explained(furrow, method):
    program = furrow.build("lock_holders.cpp", "-std=c++20", package="furrow")
    trace, _ = profile(furrow, "sh", "-c", f"{program} hang; :", method=method)
    assert re.search(
        r"wait:forever +still open after .*\n.*waiting for index_lock in .*deadlock.*, held by other.*\n"
        r".*meanwhile waiting for log_lock",
        furrow("report", "ranges", trace).stdout,
    )


def test_the_slowest_stand_beside_the_median(furrow):
    trace, _ = profile(furrow, requests_program(furrow), "sleep", "sleep")
    comparison = report(furrow, "ranges", trace)["ranges"][0]["comparison"]
    first = comparison["causes"][0]
    assert (comparison["slowest_count"], comparison["median_count"]) == (2, 20)
    assert first["kind"] == "sleep" and first["median_ns"] == 0 and first["slowest_ns"] > 99e6
    assert (
        0.4e6 < sum(row["median_ns"] for row in comparison["causes"]) < 2e6 and comparison["too_few_samples"]
    )


def test_a_call_that_no_helper_sees_is_seen_from_outside(furrow):
    cause = slow_requests(furrow, profile(furrow, requests_program(furrow), "raw")[0])["raw"]["causes"][0]
    assert cause["kind"] == "io" and cause["target"].startswith("socket:")
    assert {"read_directly", "main"} <= set(functions(cause["stack"]))


@pytest.mark.parametrize("method", METHODS)
def test_no_call_is_interrupted(furrow, method):
    trace, _ = profile(
        furrow, requests_program(furrow), "calls", method=method, options=["--profile=10000Hz"]
    )
    assert report(furrow, "cpu", trace)["samples"] > 20


def test_timers_leave_their_signal_to_a_program_that_wants_it(furrow):
    assert "uses SIGURG" in profile(furrow, requests_program(furrow), "urgent", method="timers")[1].stderr


@pytest.mark.parametrize("method", METHODS)
def test_a_trigger_saves_the_causes(furrow, method):
    options = ["--profile", "--buffer-size=16K", "--trigger", "shop:request_end if duration_ns > 50000000"]
    trace, _ = profile(furrow, requests_program(furrow), "mutex", "calls", method=method, options=options)
    assert "compact_index" in functions(
        check_planted(slow_requests(furrow, trace)["mutex"], "mutex")["holder"]["stack"]
    )


@pytest.mark.parametrize(
    "options", [["--locks"], ["--memory", "-e", "shop:*"], ["--clock=monotonic", "--trace-format=ctf-2"]]
)
def test_other_options_go_with_it(furrow, options):
    trace, _ = profile(furrow, requests_program(furrow), "mutex", options=["--profile", *options])
    check_planted(slow_requests(furrow, trace)["mutex"], "mutex")


def serve(furrow, *causes, **options):
    program = furrow.spawn(requests_program(furrow), "serve", *causes, **options)
    program.stdout.readline()
    return program


def let_go(program):
    print(file=program.stdin, flush=True)
    assert program.stdout.readline() == "done\n"


def test_a_session_profiles_a_program_that_already_runs(furrow):
    launcher(furrow, "kernel")
    program = serve(furrow, "running", "mutex", "sleep")
    with furrow.session(("enable-event", "shop:*"), create=["--profile"]) as trace:
        furrow("rotate")
        let_go(program)
    requests = slow_requests(furrow, max((trace / "archives").iterdir(), key=lambda path: path.name[-1]))
    causes = {name: check_planted(requests[name], name) for name in ("running", "mutex", "sleep")}
    assert "compact_index" in functions(causes["mutex"]["holder"]["stack"])


def test_a_saved_flight_recorder_profiles_a_later_program(furrow):
    launcher(furrow, "kernel")
    trace = furrow.start(("enable-event", "shop:*"), create=["--snapshot", "--profile=499"])
    furrow("save")
    furrow("destroy")
    furrow("load", trace.name)
    furrow(
        "add-trigger",
        "--condition=event-rule-matches",
        "--name=shop:request_end",
        "--filter=duration_ns > 50000000",
        "--action=snapshot-session",
        trace.name,
    )
    program = serve(furrow, "socket", env={"LD_PRELOAD": "libfurrow-profile.so.1"})
    eventually(
        lambda: furrow("snapshot", "record", "probe")
        and "furrow_profile:state" in furrow("view", "probe").stdout
    )
    let_go(program)
    eventually(
        lambda: '"done": 1' in furrow("list-triggers", "--json").stdout.replace('"done":1', '"done": 1')
    )
    check_planted(slow_requests(furrow, trace)["socket"], "socket")


def test_the_doctor_and_a_session_say_that_the_kernel_refuses(furrow):
    refused = [*launcher(furrow, "timers"), furrow.command]
    assert re.search("profiling.*timers.*\n?.*seccomp", furrow.run(*refused, "doctor", status=None).stdout)
    furrow.run(*refused, "create", "--profile", "--no-output")
    assert "FURROW_PROFILE_RATE=997" in furrow.run(*refused, "start").stderr


@pytest.mark.parametrize(
    "words",
    [
        ["record", "--profile=0", "true"],
        ["record", "--profile=fast", "true"],
        ["record", "--profile=20000", "true"],
        ["record", "--profile", "--no-context", "true"],
        ["create", "--profile", "--live"],
    ],
)
def test_wrong_calls_are_refused_by_name(furrow, words):
    assert "--profile" in furrow(*words, status=2).stderr
