"""Tab in real shells, and the words that `furrow --complete` gives them."""

import os
import pty
import select

import pytest

from documents import set_stage
from harness import eventually


def offered(furrow, line):
    fallback, *words = furrow("--complete", *line.split(" ")).stdout.splitlines()
    return words or fallback


@pytest.fixture
def stage(furrow):
    set_stage(furrow)
    furrow.record("./shop")
    for line in ("create worker", "create web", "enable-channel exact", "enable-event -c exact shop:order"):
        furrow(*line.split())
    return furrow


def test_words(stage):
    expected = {
        "re": ["reclaim-memory", "record", "recover", "regenerate", "remove-trigger", "report"],
        "-q --mi xml sta": ["start", "status"],
        "help doc": ["doctor"],
        "destroy ": ["web", "worker"],
        "destroy web --a": ["--all"],
        "enable-event -s wo": ["worker"],
        "enable-event --session=wo": ["--session=worker"],
        "enable-event shop:re": ["shop:reply", "shop:request"],
        "enable-event shop:order,shop:h": ["shop:order,shop:heartbeat"],
        "enable-event -c ": ["exact"],
        "enable-event -s worker -c ": "nothing",
        "enable-event --loglevel W": ["WARNING"],
        "disable-event ": ["shop:order"],
        "add-context -t vp": ["vpid"],
        "view -e shop:o": ["shop:order"],
        "view --format ": ["csv", "jsonl", "text"],
        "view ": "files",
        "report m": ["memory"],
        "report r": ["ranges", "run"],
        "record --functions=": ["--functions=fast"],
        "report memory ": "files",
        "snapshot l": ["list-output"],
        "record --me": ["--memory"],
        "record --memory ": "programs",
        "record -- ./shop --me": "files",
        "add-trigger --a": ["--action"],
        "add-trigger --condition e": ["event-rule-matches"],
        "add-trigger --condition event-rule-matches --name shop:o": ["shop:order"],
        "add-trigger --condition event-rule-matches --action sn": ["snapshot-session"],
        "add-trigger --condition event-rule-matches --action stop-session we": ["web"],
        "nonsense --a": "nothing",
        "view --nonsense ": "nothing",
    }
    assert {line: offered(stage, line) for line in expected} == expected


def test_completing_runs_no_command(stage):
    before = stage("list", "--json").stdout
    for command in [*stage("--list-commands").stdout.split(), "manual", "collector", "control"]:
        for rest in ("", "web", "web ", "--all ", "-- touch made "):
            assert offered(stage, f"{command} {rest}")
    assert stage("list", "--json").stdout == before
    assert not (stage.folder / "made").exists()


@pytest.mark.parametrize(
    "shell, setup",
    [
        ("bash --norc", "source {}/bash-completion/completions/furrow"),
        ("zsh -f", "fpath+=({}/zsh/vendor-completions); autoload compinit; compinit -u -D"),
    ],
)
def test_tab(stage, shell, setup):
    stage("create", "a $(b)")
    (stage.folder / "my trace").mkdir()
    expected = {
        "enable-ev\t": "enable-event",
        "start wo\t": "start|worker",
        "start a\t": "start|a $(b)",
        "enable-event shop:or\t": "enable-event|shop:order",
        "enable-event 'shop:or\t": "enable-event|shop:order",
        "enable-event shop:order,shop:h\t": "enable-event|shop:order,shop:heartbeat",
        "enable-event --session=wo\t": "enable-event|--session=worker",
        "record ./serv\t": "record|./server",
        "record babeltrace2\t--x": "record|babeltrace2|--x",
        "view my\t.": "view|my trace/.",
    }
    terminal, inner = pty.openpty()
    stage.spawn(
        "setsid", "-wc", *shell.split(), stdin=inner, stdout=inner, stderr=inner, env={"TERM": "vt100"}
    )
    log = stage.folder / "typed"

    def type_line(line):
        log.unlink(missing_ok=True)
        os.write(terminal, line.encode() + b"\n")

        def is_logged():
            while select.select([terminal], [], [], 0)[0]:
                os.read(terminal, 4096)
            return log.exists() and log.read_text().endswith("\n")

        eventually(is_logged)
        return log.read_text().rstrip("\n")

    show = 'show() { shift; local IFS="|"; echo "$*" >typed; }; bindkey -e; show'
    type_line(setup.format(stage.prefix / "share") + "; " + show)
    # Control-A goes to the line's start.
    assert {keys: type_line(f"furrow {keys}\x01show ") for keys in expected} == expected
    os.close(terminal)
    os.close(inner)
