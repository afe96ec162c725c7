"""liblttng-ctl: its interface against Debian's, and its work for C programs and Debian's Python binding."""

import re
import shutil
from pathlib import Path

from harness import REPOSITORY, counted, not_sanitized
from relays import Relay

STOCK_HEADERS = Path("/usr/include/lttng")


def play(furrow, scene, place=None, **options):
    program = furrow.build("controller.c", package="lttng-ctl")
    return furrow.run(program, scene, place or furrow.folder, f"{furrow.load} emit=10", **options)


def declarations(furrow, env):
    """Of <lttng/lttng.h>, preprocessed."""
    return furrow.run("gcc", "-E", "-P", "-xc", "-", input="#include <lttng/lttng.h>", env=env).stdout


def test_layouts_constants_and_signatures_are_lttngs(furrow):
    stock = {"CPATH": ""}
    ours = declarations(furrow, {})
    assert "lttng_kernel_probe" in declarations(furrow, stock) and "lttng_kernel_probe" not in ours
    facts = set(re.findall(r"\bLTTNG_\w+", ours))
    for header in (REPOSITORY / "include/lttng").glob("*.h"):
        if (STOCK_HEADERS / header.name).exists():
            text = (STOCK_HEADERS / header.name).read_text()
            facts |= set(re.findall(r"^\s+(LTTNG_\w+)\s*=", text, re.M))
            facts |= set(re.findall(r"#define (LTTNG_\w+) \w", header.read_text()))
    facts -= {"LTTNG_CALIBRATE_FUNCTION", "LTTNG_MI_XML"}
    facts = {fact for fact in facts if not re.search("LOG4J2|MAP_VALUE", fact)}
    for name, body in re.findall(r"^(struct lttng_\w+) \{(.*?)^\};", ours, re.M | re.S):
        facts.add(f"sizeof({name})")
        for member in re.findall(r"^    \S.*?(\w+)(?:\[.*\])?;", body, re.M):
            facts |= {f"offsetof({name}, {member})", f"sizeof((({name}*)0)->{member})"}
    facts.add("offsetof(struct lttng_event_context, u.app_ctx.ctx_name)")
    signatures = re.findall(r"^\w[^;{}]*\blttng_\w+\([^;{}]*\);", ours, re.M)
    assert len(facts) > 400 and len(signatures) > 150

    source = furrow.folder / "facts.c"
    source.write_text("\n".join([
        "#include <lttng/lttng.h>", "#include <stddef.h>", "#include <stdio.h>", *signatures, "int main() {",
        *(f'printf("{fact} %ld\\n", (long){fact});' for fact in sorted(facts)), "}"]))
    printed = []
    for env in ({}, stock):
        furrow.run("gcc", "-Wall", "-Werror", "-o", "facts", source, env=env)
        printed.append(furrow.run("./facts").stdout.splitlines())
    assert printed[0] == printed[1]


def test_each_public_function_exists_and_nothing_else(furrow):
    library = furrow.prefix / "lib/furrow/lttng/lib/liblttng-ctl.so.0"
    exported = set(furrow.run("nm", "-D", "--defined-only", "--format=just-symbols", library).stdout.split())
    public = set(re.findall(r"\b(lttng_\w+)\s*\(", declarations(furrow, {"CPATH": ""})))
    assert len(public) > 400 and public - exported == set()
    assert [name for name in exported if not name.startswith("lttng_")] == []


def test_each_header_compiles_alone_as_c_and_cxx(furrow):
    folder = furrow.prefix / "lib/furrow/lttng/include/lttng"
    headers = [folder / name for name in re.findall(r"<lttng/(.*)>", (folder / "lttng.h").read_text())]
    for language, standard in (("c", "c99"), ("c++", "c++11")):
        furrow.run("gcc", "-fsyntax-only", "-Wpedantic", "-Werror", f"-std={standard}", f"-x{language}",
                   *headers)


def test_a_session_as_ros_sets_it_up(furrow):
    assert play(furrow, "record", env={"TZ": "XST-9"}).stderr == ""
    assert furrow.sequences(furrow.folder / "trace") == {0: counted(4)}
    for context in ("vtid", "perf_thread_task_clock", "_app_shop_user"):
        assert context in furrow.lines(furrow.folder / "trace")[0]
    assert not (furrow.folder / ".lttngrc").exists()


def test_snapshots_and_clearing(furrow):
    play(furrow, "snapshot")
    (snapshot,) = (furrow.folder / "trace").glob("slow-*")
    assert furrow.sequences(snapshot) == {0: counted(10)}
    assert len(list((furrow.folder / "buffers").glob("recorder-*"))) == 1


def test_saving_tracking_and_rotation(furrow):
    archive = Path(play(furrow, "rotate").stdout.strip())
    assert archive.parent == furrow.folder / "trace/archives"
    assert furrow.sequences(archive) == {0: counted(10)}


def test_a_live_session(furrow):
    relay = Relay(furrow)
    listed = play(furrow, "live", relay.url + "/path").stdout
    assert listed == f"tcp4://127.0.0.1:{relay.control}/path [data: {relay.data}]\n{relay.data}\n"
    assert furrow.sequences(relay.output) == {0: counted(10)}


def test_running_programs_are_listed(furrow):
    process = furrow.serve().pid
    lines = play(furrow, "list").stdout.splitlines()
    assert {f"{process} load:{rest}" for rest in ("item text 4 0", "item digit 1 1", "mark 4")} <= set(lines)


def test_other_domains_and_wrong_calls(furrow):
    assert "'ftp://127.0.0.1' is not supported" in play(furrow, "domains", env={"FURROW_DEBUG": "1"}).stderr
    rule = furrow.status("s")["channels"][0]["rules"][0]
    assert rule["filter"] == '(logger_name == "shop") && (int_loglevel >= 30)'


def test_it_is_a_good_guest(furrow):
    result = play(furrow, "guest")
    assert result.stdout + result.stderr == ""


def test_without_its_installation_it_has_no_daemon(furrow):
    folder = furrow.folder / "a/b/c/d"
    folder.mkdir(parents=True)
    shutil.copy(furrow.prefix / "lib/furrow/lttng/lib/liblttng-ctl.so.0", folder)
    play(furrow, "alone", env={"LD_LIBRARY_PATH": str(folder)})
    assert "started by liblttng-ctl" in furrow("control", status=2).stderr


BINDING = """
import lttng, subprocess, sys
domain, event = lttng.Domain(), lttng.Event()
domain.type, domain.buf_type, event.name = lttng.DOMAIN_UST, lttng.BUFFER_PER_UID, "load:item"
assert lttng.create("bound", sys.argv[1]) == 0
handle = lttng.Handle("bound", domain)
assert lttng.enable_event(handle, event, None) == 0 and lttng.start("bound") == 0
subprocess.run(sys.argv[2:], check=True)
print(*lttng.list_channels(handle), *lttng.list_events(handle, "channel0"),
      lttng.strerror(lttng.stop("other")))
assert lttng.destroy("bound") == 0
"""


@not_sanitized
def test_debians_python_binding(furrow):
    trace = furrow.fresh("trace")
    printed = furrow.run("/usr/bin/python3", "-c", BINDING, trace, furrow.load, "emit=5").stdout
    assert printed == "channel0 load:item Session name not found\n"
    assert furrow.sequences(trace) == {0: counted(5)}
