"""What was written against a release, or stored with it, still works. See tests/released/freeze."""

import platform
import re
import sys

import pytest

from harness import REPOSITORY, not_sanitized

sys.path.append(str(REPOSITORY / "tests/released"))
import release as released  # noqa: E402

each_release = pytest.mark.parametrize(
    "release", sorted(REPOSITORY.glob("tests/released/[0-9]*")), ids=lambda folder: folder.name
)
same_architecture = pytest.mark.skipif(platform.machine() != "x86_64", reason="the baselines are of x86-64")


def assert_holds(then, now, place):
    """An object may have gained keys. {"any": TYPE} stands for any value of that type."""
    if isinstance(then, dict) and list(then) == ["any"]:
        assert type(now).__name__ == then["any"], place
    elif isinstance(then, dict):
        assert then.keys() <= now.keys(), place
        for key in then:
            assert_holds(then[key], now[key], f"{place}: {key}")
    elif isinstance(then, list):
        assert isinstance(now, list) and len(now) == len(then), place
        for index, pair in enumerate(zip(then, now)):
            assert_holds(*pair, f"{place}: {index}")
    else:
        assert (type(now), now) == (type(then), then), place


def differences(furrow, baseline, binary):
    """abidiff's report, unless it has only additions."""
    private = furrow.fresh("private")
    private.write_text(
        "".join(
            f"[suppress_{kind}]\nsymbol_name_regexp = ^({'|'.join(released.PRIVATE)})\n"
            for kind in ("function", "variable")
        )
        # It starts with its own size, so that it can grow.
        + "[suppress_type]\nname = furrow_description\nhas_data_member_inserted_at = end\n"
    )
    result = furrow.run(
        "abidiff",
        "--no-added-syms",
        "--no-default-suppression",
        "--suppressions",
        private,
        "--exported-interfaces-only",
        baseline,
        binary,
        status=None,
    )
    return "" if result.returncode == 0 else f"status {result.returncode}: {result.stdout}{result.stderr}"


@each_release
@same_architecture
@not_sanitized
def test_the_binary_interface_has_only_grown(furrow, release):
    for name, binary in released.binaries(furrow, release).items():
        assert not differences(furrow, release / name, binary), name
    for library, symbols in released.read_json(release / "symbols.json").items():
        # 0.1 stood in front of these functions of libc. Programs get libc's own.
        assert set(symbols) - {"pipe2", "prctl", "pthread_setname_np"} <= set(
            released.exports(furrow, library)
        ), library
        soname = f"soname: [{library.split('/')[-1]}]"
        assert soname in furrow.run("readelf", "--dynamic", furrow.prefix / "lib" / library).stdout


@not_sanitized
def test_the_libraries_export_only_what_their_headers_declare(furrow):
    names = [
        "furrow/context",
        "furrow/trace",
        "lttng/tracef",
        "lttng/tracelog",
        "lttng/ust-clock",
        "lttng/ust-fd",
        "lttng/ust-fork",
        "lttng/ust-getcpu",
        "lttng/ust-thread",
    ]
    headers = furrow.run("gcc", "-E", "-", input="".join(f"#include <{name}.h>\n" for name in names)).stdout
    exported = {name.split("[")[0] for name in released.exports(furrow, "libfurrow.so.1")}
    # Programs declare the second themselves.
    assert exported - set(re.findall(r"\w+", headers)) == {"furrow_identity", "lttng_ust_loaded"}
    assert [
        name
        for name in released.exports(furrow, "libfurrow-reader.so.1")
        if not re.match(r"_Z(T.)?NK?6furrow6reader", name)
    ] == []


@each_release
@pytest.mark.parametrize("language", ["c", "c++"])
def test_its_program_gives_the_same_events_with_its_own_headers_and_with_ours(furrow, release, language):
    released.unpack(furrow, release)
    events = released.read_json(release / "events.json")[language]
    for flags in [f"-I{furrow.folder}/headers"], []:
        assert released.events_of_program(furrow, release, language, *flags) == events, flags


@each_release
def test_what_it_stored_opens_whole(furrow, release):
    released.unpack(furrow, release)
    for command, output in released.read_json(release / "outputs.json").items():
        assert_holds(output, released.output_of(furrow, command), command)


@each_release
def test_its_commands_and_options_are_accepted(furrow, release):
    for command, options in released.read_json(release / "options.json").items():
        for option in options.split():
            # The help comes after the check of the options' names, and in place of the command's work.
            typed = re.sub("^(-.)=$", r"\1x", option) if len(option) == 3 else option.replace("=", "=x")
            assert f"furrow {command}" in furrow(command, typed, "--help").stdout, (command, option)
    furrow(
        "--quiet",
        "-q",
        "--verbose",
        "-v",
        "--no-sessiond",
        "-n",
        "--group=x",
        "-gx",
        "--mi=xml",
        "-mxml",
        "--sessiond-path=x",
        "--relayd-path=x",
        "version",
    )
    assert furrow("--version").stdout == furrow("-V").stdout != ""


@pytest.mark.parametrize(
    "folder", sorted(REPOSITORY.glob("tests/released/packed-*")), ids=lambda each: each.name
)
def test_a_packed_trace_opens_whole(furrow, folder):
    sql = "select function, line, count(*) from allocations group by 1, 2"
    assert (
        furrow("query", "--format=csv", sql, folder / "trace.furrow").stdout
        == (folder / "sites.csv").read_text()
    )
    furrow("unpack", "-o", "trace", folder / "trace.furrow")
    furrow.run("env", "--chdir=trace", "sha256sum", "--check", "--strict", folder / "files.sha256")
