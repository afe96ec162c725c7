"""--probe, and `furrow probes`."""

import re

import pytest

from patched import build, needs_hooks

pytestmark = needs_hooks


def probes(furrow, trace):
    return [
        re.sub(r" \{ vpid.*?\},?", "", line)
        for line in furrow.events(trace)
        if not line.startswith("lttng_ust")
    ]


@pytest.mark.parametrize(
    "flags, compiler", [([], None), (["-O0", "-no-pie", "-fno-pie"], None), ([], "clang")]
)
def test_arguments_have_their_types_and_semaphores_are_raised(furrow, flags, compiler):
    program = build(furrow, "probed.c", *flags, compiler=compiler)
    trace, result = furrow.record(program, options=["--probe=mill:*", "--probe", "mill:named(String, _)"])
    kinds = "mill:kinds: {{ arg0 = -1, arg1 = 1099511627776, arg2 = 42, arg3 = {}, arg4 = 8, arg5 = 0.5 }}"
    assert [line.removesuffix(" { }") for line in probes(furrow, trace)] == [
        "mill:bare:",
        kinds.format(5),
        kinds.format(-6),
        "mill:guarded: { arg0 = 1 }",
        'mill:named: { arg0 = "flour", arg1 = 1 }',
    ]
    assert result.stdout == "1\n"


def test_only_the_chosen_probes_are_enabled_and_filters_apply(furrow):
    options = ["--probe=mill:kinds", "-e", "other:*", "--filter=arg3 < 0"]
    trace, result = furrow.record(build(furrow, "probed.c"), options=options)
    assert [re.search(r"arg3 = -?\d", line)[0] for line in probes(furrow, trace)] == ["arg3 = -6"]
    assert result.stdout == "0\n"


def test_a_probe_and_a_call_share_a_function(furrow):
    trace, _ = furrow.record(build(furrow, "probed.c"), options=["--probe=mill:bare", "--call=main"])
    assert re.findall("func_entry|mill:bare|func_exit", "".join(furrow.events(trace))) == [
        "func_entry",
        "mill:bare",
        "func_exit",
    ]


def test_the_probes_of_python_and_the_cpp_library(furrow):
    trace, _ = furrow.record(
        "/usr/bin/python3", "-c", "import colorsys", options=["--probe=python:import*(_, unsigned)"]
    )
    assert 'python:import__find__load__done: { arg0 = "colorsys", arg1 = 1 }' in probes(furrow, trace)
    trace, _ = furrow.record(build(furrow, "plain_classes.cpp"), options=["--probe=libstdcxx:*"])
    assert [line.split(": ")[0] for line in probes(furrow, trace)] == ["libstdcxx:throw", "libstdcxx:catch"]


def test_a_misspelt_probe_gets_the_nearest_name(furrow):
    _, result = furrow.record(build(furrow, "probed.c"), options=["--probe=mill:garded"])
    assert "--probe 'mill:garded' matches no probe; did you mean 'mill:guarded'?" in result.stderr


def test_the_listing_agrees_with_readelf(furrow):
    assert (
        "probe     mill:kinds(int8, uint64, int32, int32, int32, double)"
        in furrow("probes", build(furrow, "probed.c")).stdout
    )
    notes = furrow.run("readelf", "--notes", "/usr/bin/python3").stdout
    theirs = {f"{provider}:{name}" for provider, name in re.findall(r"Provider: (\S+)\s+Name: (\S+)", notes)}
    listing = furrow("probes", "--no-functions", "/usr/bin/python3").stdout
    assert (
        theirs and set(re.findall(r"^probe +([^(]+)\(", listing, re.M)) == theirs and "skipped" not in listing
    )
