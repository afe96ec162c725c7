"""Filters in programs, against Python's reading of the same expression."""

import json
import operator
import random

import pytest

from harness import counted

RELATIONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
TEXTS = {
    "plain": True,
    "pl*": True,
    "*n": True,
    "plain*": True,
    "plainer": False,
    "q*": False,
    "plaim": False,
    "": False,
}
NUMBERS = range(12)
WRITERS = (-3, 0, 5)


def make_expression(generator, depth):
    """Returns its text and a function of an event's number and writer."""
    if depth > 0 and generator.random() < 0.7:
        (left, is_left), (right, is_right) = (make_expression(generator, depth - 1) for _ in range(2))
        return generator.choice(
            [
                (f"({left} && {right})", lambda *event: is_left(*event) and is_right(*event)),
                (f"({left} || {right})", lambda *event: is_left(*event) or is_right(*event)),
                (f"!({left})", lambda *event: not is_left(*event)),
            ]
        )
    if generator.random() < 0.25:
        text, relation = generator.choice(list(TEXTS)), generator.choice(["==", "!="])
        return f'text {relation} "{text}"', lambda *event: TEXTS[text] == (relation == "==")
    field, relation = generator.randrange(2), generator.choice(list(RELATIONS))
    constant = generator.choice([*range(-4, 13), 2**63 - 1, 1 - 2**63])
    return f"{('number', 'writer')[field]} {relation} {constant}", lambda *event: RELATIONS[relation](
        event[field], constant
    )


@pytest.mark.parametrize("seed", range(25))
def test_an_event_is_kept_if_any_of_its_filters_holds(furrow, seed):
    generator = random.Random(seed)
    filters = dict(make_expression(generator, 3) for _ in range(1 + seed % 3))
    with furrow.session(*[("enable-event", "load:item", f"--filter={text}") for text in filters]) as trace:
        for writer in WRITERS:
            furrow.run(furrow.load, f"writer={writer}", f"emit={len(NUMBERS)}")
    expected = {
        writer: [number for number in NUMBERS if any(holds(number, writer) for holds in filters.values())]
        for writer in WRITERS
    }
    assert furrow.sequences(trace) == {writer: kept for writer, kept in expected.items() if kept}, list(
        filters
    )


@pytest.mark.parametrize(
    "expression, words", [('number == "x"', "'number', a number,"), ("text > 3", "'text', a string,")]
)
def test_comparing_a_string_with_a_number_gives_a_warning(furrow, expression, words):
    _, result = furrow.record(furrow.load, "emit=1", options=["-e", "load:item", "--filter", expression])
    assert words in result.stderr


def test_no_event_is_lost_while_other_filters_come_and_go(furrow):
    """Probes read their own tests while the runtime changes them."""
    with furrow.session(("enable-event", "load:item", "--filter=digit == 3")) as trace:
        program = furrow.serve()
        for turn in range(30):
            program.process.stdin.write("emit=300000\n")
            program.process.stdin.flush()
            furrow("create", "other", "--no-output")
            furrow("enable-event", "load:item", f"--filter=digit < 0 && number > {turn}")
            furrow("start")
            furrow("destroy")
            program.answer()
    assert json.loads(furrow("info", "--json", trace).stdout)["events"] == 900_000


def test_a_channel_without_a_filter_gets_what_another_rejects(furrow):
    with furrow.session() as everything, furrow.session(
        ("enable-event", "load:*", "--filter=digit == 3")
    ) as few:
        furrow.run(furrow.load, "emit=1000", "length=700", "emit=20")
    assert furrow.sequences(everything) == {0: counted(1020)}
    assert furrow.sequences(few) == {0: counted(1020)[3::10]}
