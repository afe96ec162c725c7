"""Root's sessions and other users. Each test has a /dev/shm of its own, in a mount namespace."""

import grp
import os
import shutil
from pathlib import Path

import pytest

from harness import Served, counted, needs_root

pytestmark = needs_root
ALICE, BOB = 54321, 54322
GROUP = grp.getgrnam("daemon")


class Machine:
    def __init__(self, furrow):
        self.furrow = furrow
        # The build folder may be closed to other users.
        self.prefix = Path(shutil.copytree(furrow.prefix, furrow.folder / "prefix", symlinks=True))
        self.load = furrow.load
        script = "mount -t tmpfs -o mode=1777 tmpfs /dev/shm && echo && read end"
        self.holder = furrow.spawn("unshare", "--mount", "sh", "-c", script)
        assert self.holder.stdout.readline()
        self.shm = Path(f"/proc/{self.holder.pid}/root/dev/shm")

    def words(self, user, groups=()):
        home = self.furrow.folder / f"home{user}"
        home.mkdir(exist_ok=True)
        os.chown(home, user, user)
        return [
            "nsenter",
            f"--mount=/proc/{self.holder.pid}/ns/mnt",
            f"--wd={self.furrow.folder}",
            "setpriv",
            f"--reuid={user}",
            f"--regid={user}",
            f"--groups={','.join(map(str, [user, *groups]))}",
            "env",
            "-u",
            "FURROW_RUNDIR",
            f"HOME={home}",
            f"LD_LIBRARY_PATH={self.prefix}/lib",
        ]

    def run(self, user, *command, groups=(), **options):
        return self.furrow.run(*self.words(user, groups), *command, **options)

    def __call__(self, user, *words, **options):
        return self.run(user, self.prefix / "bin/furrow", *words, **options)

    def serve(self, user, *commands, wrapper=()):
        return Served(self.furrow.spawn(*self.words(user), *wrapper, self.load, *commands, "serve"))

    def start(self, user, output, *general):
        self(user, *general, "create", "s", "-o", self.furrow.folder / output)
        self(user, "enable-event", "load:*")
        self(user, "start")


@pytest.fixture
def machine(furrow):
    made = Machine(furrow)
    yield made
    for user in (0, ALICE):
        made(user, "destroy", "--all", status=None)


def test_root_traces_every_user_into_buffers_of_their_own(furrow, machine):
    programs = [machine.serve(user, f"writer={user}") for user in (ALICE, BOB, 0)]
    machine.start(0, "out")
    for program in programs:
        program("emit=3")
    assert machine(0, "list", "-u").stdout.count("PID: ") == 3
    assert machine(ALICE, "list", "-u").stdout.count("PID: ") == 1
    machine(0, "track", f"--vuid={BOB}")
    for program in programs:
        program("emit=1")
    machine(0, "stop")
    for user, count in ((ALICE, 3), (BOB, 4), (0, 3)):
        assert furrow.sequences(furrow.folder / f"out/ust/uid/{user}") == {user: counted(count)}

    session = "/dev/shm/furrow-0/sessions/s"
    for attempt in (
        f"cat {session}/buffers/uid-{BOB}-0.0",
        f"rm -f {session}/buffers/uid-{BOB}-0.0",
        f"ls {session}/buffers",
        f"echo >>{session}/control/config",
        f"touch {session}/control/new",
        f"echo >>{session}/request",
        f"cat {session}/settings",
        f"echo >>{session}/status",
        "echo >>/dev/shm/furrow-0/doorbell",
        f"ls /dev/shm/furrow-{BOB}",
        "ls out/ust",
    ):
        assert machine.run(ALICE, "sh", "-c", attempt, status=None).returncode != 0, attempt
    assert "no session 's'" in machine(ALICE, "start", "s", status=1).stderr


def test_a_users_session_sees_only_that_user(furrow, machine):
    programs = [machine.serve(user, f"writer={user}") for user in (ALICE, BOB)]
    machine.start(ALICE, f"home{ALICE}/out")
    for program in programs:
        program("emit=2")
    machine(ALICE, "destroy")
    assert furrow.sequences(furrow.folder / f"home{ALICE}/out") == {ALICE: [0, 1]}


def test_the_tracing_group_controls_roots_sessions_but_not_where_they_write(furrow, machine):
    def member(*words, **options):
        return machine(ALICE, *words, groups=[GROUP.gr_gid], **options)

    program = machine.serve(BOB)
    machine(0, "--group", GROUP.gr_name, "create", "s", "--snapshot", "-o", furrow.folder / "out")
    assert "s [inactive snapshot] (root's)" in member("list").stdout
    member("set-session", "s")
    member("enable-event", "load:*")
    member("start")
    program("emit=3")
    member("snapshot", "record")
    assert "only root" in member("snapshot", "record", "/etc", status=1).stderr
    assert "only root" in member("snapshot", "del-output", "1", status=1).stderr
    assert "There is no session" in member("destroy", "--all").stdout
    member("destroy")
    assert furrow.sequences(furrow.folder / "out") == {0: counted(3)}


def test_roots_collector_follows_no_link(furrow, machine):
    victim = furrow.folder / "victim"
    victim.mkdir()
    (victim / "file").write_text("precious")
    home = f"home{ALICE}"
    machine.run(ALICE, "ln", "-s", victim, f"{home}/link")
    assert "will not follow" in machine(0, "create", "t", "-o", f"{home}/link/out", status=1).stderr

    machine.start(0, f"{home}/out")
    buffers = "/dev/shm/furrow-0/sessions/s/buffers"
    machine.run(
        ALICE,
        "sh",
        "-ec",
        f"""ln -s {victim}/file {buffers}/a.registry; mkfifo {buffers}/b.registry
        touch {buffers}/c.registry; ln -s {victim}/file {buffers}/c.0; ln -s {victim} {buffers}/d""",
    )
    machine.run(BOB, machine.load, "emit=2")
    assert "another user's buffers are ignored" in machine(0, "status").stderr
    machine.run(ALICE, "sh", "-c", f"mv {home}/out {home}/moved && ln -s {victim} {home}/out")
    assert "will not follow" in machine(0, "rotate", status=1).stderr
    machine(0, "destroy")
    assert furrow.sequences(furrow.folder / home / f"moved/ust/uid/{BOB}") == {0: [0, 1]}
    assert [(path.name, path.read_text()) for path in victim.iterdir()] == [("file", "precious")]


def test_only_a_willing_program_waits_for_another_users_session(furrow, machine):
    machine(0, "create", "s", "-o", furrow.folder / "out")
    machine(0, "enable-channel", "channel0", "--subbuf-size=4K", "--blocking-timeout=inf")
    machine(0, "enable-event", "load:*")
    machine(0, "start")
    machine.run(ALICE, machine.load, "writer=1", "emit=100000")
    machine.run(BOB, "env", "LTTNG_UST_ALLOW_BLOCKING=1", machine.load, "writer=2", "emit=20000")
    assert "LTTNG_UST_ALLOW_BLOCKING" in machine(0, "stop").stderr
    assert furrow.sequences(furrow.folder / "out")[2] == counted(20_000)


def test_a_program_that_gives_up_root_goes_on(furrow, machine):
    machine.start(0, "out")
    program = machine.serve(0, "emit=1", f"user={ALICE}", "emit=1")
    machine(0, "enable-event", "other")
    program("emit=1")
    machine(0, "stop")
    assert furrow.sequences(furrow.folder / "out") == {0: counted(3)}


def test_a_container_that_shares_only_the_run_directory(furrow, machine):
    machine(0, "create", "s", "-o", furrow.folder / "out")
    (furrow.folder / "shared").mkdir()
    script = """mount --bind /dev/shm/furrow-0 shared && mount -t tmpfs tmpfs /dev/shm &&
        FURROW_RUNDIR=shared exec "$@" """
    wrapper = ["unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c", script, "sh"]
    programs = [machine.serve(0, f"writer={number}", wrapper=wrapper) for number in (1, 2)]
    machine(0, "enable-channel", "channel0", "--buffers-pid")
    machine(0, "enable-event", "load:*")
    assert machine(0, "start").stderr == ""
    for program in programs:
        assert program.pid == 1
        program("emit=3")
    machine(0, "stop")
    assert len(list(furrow.folder.glob("out/ust/pid/load-1-*"))) == 2
    assert furrow.sequences(furrow.folder / "out") == {1: counted(3), 2: counted(3)}
