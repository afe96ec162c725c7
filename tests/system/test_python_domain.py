"""The rules of `--python`, on a program that emits log records as the Python modules do."""

import re

import pytest

LOGGERS = ["shop", "shop.cart", 'odd"*,\\']
LEVELS = [10, 20, 30, 40, 50]


def program(furrow):
    return furrow.build("log_records.c", package="furrow")


def records(furrow, trace):
    found = re.findall(r"lineno = (\d+), int_loglevel = (\d+)", "\n".join(furrow.lines(trace)))
    return [(LOGGERS[int(number) - 1], int(level)) for number, level in found]


@pytest.mark.parametrize("words, loggers, levels", [
    (["-a"], LOGGERS, LEVELS),
    (["shop"], LOGGERS[:1], LEVELS),
    (["shop*,shop.cart", "--loglevel=PYTHON_ERROR"], LOGGERS[:2], [40, 50]),
    (["-a", "--loglevel-only=info"], LOGGERS, [20]),
    (["shop*", "--loglevel=25", "--filter=lineno == 2 || lineno == 3"], LOGGERS[1:2], [30, 40, 50]),
    (['odd"\\*\\,\\\\'], LOGGERS[2:], LEVELS),
])
def test_a_rule_chooses_loggers_and_levels(furrow, words, loggers, levels):
    with furrow.session(("enable-event", "--python", *words)) as trace:
        furrow.run(program(furrow), *LOGGERS)
    assert records(furrow, trace) == [(logger, level) for logger in loggers for level in levels]
    assert list(trace.glob("ust/uid/*/64-bit/lttng_python_channel_*"))


def test_the_domain_has_a_channel_of_its_own(furrow):
    with furrow.session(
        ("add-context", "--python", "-t", "procname"),
        ("enable-event", "-p", "shop,shop.cart", "--loglevel=CRITICAL"),
        ("disable-event", "-p", "shop"),
        ("enable-event", "-u", "load:*"),
    ) as trace:
        running = furrow.spawn(program(furrow), *LOGGERS)
        assert running.stdout.readline() == "logged\n"
        other = furrow.serve("emit=2")
        listed = furrow("list", "--python").stdout
        assert f"PID: {running.pid} " in listed and f"PID: {other.pid} " not in listed
        assert furrow("list", trace.name, "-p").stdout.splitlines()[-3:-1] == [
            f"    - {name} [{state}] (loglevel <= PYTHON_CRITICAL) "
            f"[filter: '(logger_name == \"{name}\") && (int_loglevel >= 50)']"
            for name, state in (("shop", "disabled"), ("shop.cart", "enabled"))]
        assert "  - Python (logging)\n" in furrow("list", trace.name, "-d").stdout
        assert "Python" not in furrow("list", trace.name, "-u").stdout
        assert "did you mean 'shop'?" in furrow("disable-event", "-p", "shoq", status=1).stderr
    assert records(furrow, trace) == [("shop.cart", 50)]
    assert ["procname" in line for line in furrow.events(trace)] == [True, False, False]
