"""Checks tests/model/lane.pml with spin, and that the model notices mistakes."""

import re

import pytest

from harness import REPOSITORY, not_sanitized

pytestmark = not_sanitized


def verify(furrow, settings):
    definitions = [f"-D{word}" for word in settings.split()]
    furrow.run("spin", *definitions, "-a", REPOSITORY / "tests/model/lane.pml")
    furrow.run("gcc", "-w", "-DSAFETY", "-o", "pan", "pan.c")
    verdict = furrow.run("./pan", "-n", "-w22").stdout
    assert "max search depth too small" not in verdict and "out of memory" not in verdict
    return verdict


@pytest.mark.parametrize("lane", ["", "SPARE"])
@pytest.mark.parametrize("mode", ["", "LOSSLESS", "OVERWRITE", "OVERWRITE SNAPSHOT"])
def test_the_protocol_holds(furrow, lane, mode):
    verdict = verify(furrow, f"{lane} {mode}")
    assert "errors: 0" in verdict and int(re.search(r"(\d+) states, stored", verdict)[1]) > 1000


@pytest.mark.parametrize(
    "settings, symptom",
    [
        ("BUG=commit_before_copy", "assertion violated (copy==truth"),
        ("BUG=no_abort", "assertion violated"),
        ("BUG=release_before_checkpoint LOSSLESS", "assertion violated (copy==truth"),
        ("BUG=no_cutting_back", "assertion violated (file["),
        ("BUG=no_look_after_copy OVERWRITE", "assertion violated (copy==truth"),
        ("BUG=look_at_head_not_limit OVERWRITE SNAPSHOT", "assertion violated"),
        ("BUG=take_from_living SPARE", "assertion violated"),
        ("BUG=no_takeover SPARE", "invalid end state (at"),
    ],
)
def test_a_planted_bug_is_caught(furrow, settings, symptom):
    assert symptom in verify(furrow, settings)
