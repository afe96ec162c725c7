"""The kinds of locks beside pthread's mutex, and locks that processes share."""

import pytest

from harness import not_sanitized
from scripted_traces import by_name, pick, report

pytestmark = not_sanitized
FIGURES = "kind", "acquisitions", "contentions", "failures"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_each_kind_of_lock_is_contended(furrow, level):
    trace, _ = furrow.record(furrow.build("contending.cpp", level, package=None), options=["--locks"])
    profile = report(furrow, "locks", trace)
    locks = by_name(profile["locks"])
    wanted = {
        "index_lock": ("rwlock", 6, 2, 0),
        "spinner": ("spin lock", 2, 1, 0),
        "permits": ("semaphore", 2, 1, 1),
        "c11_lock": ("mutex", 2, 1, 1),
    }
    for name, figures in wanted.items():
        assert pick(locks[name], *FIGURES) == figures
        assert locks[name]["wait_ns"] > 25e6 and locks[name]["hold_ns"] >= 50e6
        assert all(site["file"].endswith("contending.cpp") for site in locks[name]["sites"])

    (condition,) = profile["conditions"]
    assert pick(condition, "name", "waits", "timeouts") == ("has_work", 1, 1) and condition["wait_ns"] > 290e6
    assert condition["sites"][0]["function"] == "main" and "has_work" not in locks
    assert profile["wait_ns"] == sum(lock["wait_ns"] for lock in profile["locks"])
    assert "Waits for a signal" in furrow("report", "locks", trace).stdout


def test_a_lock_is_one_in_all_processes_that_share_it(furrow):
    trace, _ = furrow.record(furrow.build("contending.cpp", package=None), "shared", options=["--locks"])
    locks = {
        lock["kind"]: lock for lock in report(furrow, "locks", trace)["locks"] if lock["shared_by_processes"]
    }
    assert pick(locks["mutex"], *FIGURES) == ("mutex", 2, 1, 0)
    assert pick(locks["rwlock"], *FIGURES) == ("rwlock", 2, 1, 0)
    assert locks["semaphore"]["acquisitions"] == 1 and locks["semaphore"]["is_signal"]


def test_an_idle_worker_is_no_deadlock_and_a_dead_holder_holds_nothing(furrow):
    trace, _ = furrow.record(
        furrow.build("contending.cpp", package=None), "idle", "dead", options=["--locks"]
    )
    profile = report(furrow, "locks", trace)
    robust, signal = profile["locks"]
    assert pick(signal, "name", "is_signal") == ("permits", True) and profile["wait_ns"] == robust["wait_ns"]
    assert profile["still_waiting"] == [] and "deadlock" not in furrow("report", "locks", trace).stdout
    assert pick(robust, *FIGURES) == ("mutex", 2, 0, 0) and robust["hold_ns"] < signal["wait_ns"] / 2
