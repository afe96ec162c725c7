"""Filters in programs, against Python's reading of the same expression."""

import operator
import random

import pytest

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
