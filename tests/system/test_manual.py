"""What the docs, --help and the manual pages show can be typed."""

import re
import shutil
import textwrap

import pytest

from documents import PAGES, blocks_of, run_script, script_of, set_stage, write_files
from harness import PROGRAMS, REPOSITORY, not_sanitized
from relays import Relay

WEB = "furrow create web -o web && furrow enable-event 'shop:*' && furrow start"
RECORDER = "furrow create recorder --snapshot --shm-path buffers && furrow enable-event -a && furrow start"
TRIGGER = "furrow add-trigger --name slow --condition event-rule-matches --name shop:reply --action notify"
TRACE = "furrow record -o trace -- ./server"
# What the examples of each command take for granted, if not the session `web`.
GIVEN = {
    **dict.fromkeys(["record", "create", "start", "help", "env", "version", "doctor", "probes"], ""),
    **dict.fromkeys(["view", "info", "report", "export", "query", "diff", "pack", "unpack"], TRACE),
    **dict.fromkeys(["snapshot", "recover", "add-trigger"], RECORDER),
    **dict.fromkeys(["list-triggers", "remove-trigger", "notifications"], TRIGGER),
    **dict.fromkeys(["load", "supervise"], WEB + " && furrow save -o saved"),
    "add-context": "furrow create web",
}


def has_page(furrow):
    return "FURROW_PAGE=OFF" not in furrow("report", "--html", "-", "nowhere/", status=None).stderr


def without_missing_page(furrow, script):
    return script if has_page(furrow) else re.sub(r".* --html .*", "", script)


@not_sanitized
@pytest.mark.parametrize("page", [page for page in PAGES if script_of(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page(furrow, page):
    set_stage(furrow)
    script = without_missing_page(furrow, script_of(page))
    if "net://store" in script:
        script = script.replace("net://store", Relay(furrow).url)
    shutil.copy(PROGRAMS / "controller.c", furrow.folder)
    write_files(page, furrow.folder)
    result = run_script(furrow, script)
    assert "furrow: error" not in result.stderr
    if page.name == "README.md":
        assert re.search(r"(?s)Slowest.*?id=(\d+)", result.stdout)[1] == "42"
        assert re.findall(r"total = ([\d.]+)", result.stdout) == ["242.5", "245", "247.5"]


@not_sanitized
def test_the_examples_of_each_command(furrow):
    set_stage(furrow)
    for command in furrow("--list-commands").stdout.split():
        examples = textwrap.dedent(furrow("help", command).stdout.split("\nExamples:\n")[1])
        assert f"furrow {command}" in examples or f"furrow --{command}" in examples
        # `kill` does not wait for the supervisor, which then destroys all sessions.
        ending = "while [ -e furrow.pid ]; do sleep 0.02; done; furrow destroy --all"
        stage = f"mkdir {command}; cd {command}; ln -s ../server ../program ../shop.c ."
        run_script(furrow, "\n".join([stage, GIVEN.get(command, WEB), examples, ending]))
        for trigger in re.findall(r"- name: (\w+)", furrow("list-triggers").stdout):
            furrow("remove-trigger", trigger)


@not_sanitized
def test_the_demo_needs_only_an_installation(furrow):
    with_page = has_page(furrow)
    furrow.env = furrow.plain_env
    demo = furrow.prefix / "share/doc/furrow/examples/demo"
    result = furrow.run(demo, furrow.prefix, "demo", "ON" if with_page else "OFF")
    assert "shop:order" in result.stdout and "shop::Prices::ask_database" in result.stdout
    assert "furrow: error" not in result.stderr
    assert (furrow.folder / "demo/shop.html").exists() == with_page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_command_escapes_those_tests(page):
    assert not re.findall(r"(?m)^    (?:furrow|lttng) .*", page.read_text())
    assert not [block for block in blocks_of(page) if block.language in ("", "bash", "console")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ], path


def test_the_readme_leads_to_each_page():
    assert [page.name for page in PAGES[1:] if page.name not in PAGES[0].read_text()] == []


def test_manual_pages(furrow):
    def show(name):
        result = furrow.run("man", "--warnings", name, env={"MANWIDTH": "200"})
        assert result.stderr == ""
        return result.stdout

    overview = show("furrow")
    for command in furrow("--list-commands").stdout.split():
        assert f"furrow-{command}(1)" in overview
        assert (furrow.prefix / f"share/man/man1/furrow-{command}.1").exists()
    assert "-e, --event PATTERN" in show("furrow-record") and "--functions[=fast]" in show("furrow-record")
    assert "--filter 'micros > 50000' \\\n" in show("furrow-add-trigger")
    assert "#include <furrow/trace.h>" in show("FURROW_SCOPE")


def test_the_version_is_the_projects(furrow):
    version = re.search(r"Furrow VERSION (\S+)", (REPOSITORY / "CMakeLists.txt").read_text())[1]
    assert furrow("--version").stdout == f"furrow {version}\n"
    assert furrow.run("pkg-config", "--modversion", "furrow").stdout == f"{version}\n"
