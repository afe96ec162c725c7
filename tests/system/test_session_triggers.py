"""Triggers on the state of sessions, triggers in liblttng-ctl, and saved ones."""

from harness import counted, eventually
from test_triggers import done, listed, notifications


def add(furrow, name, condition, *words):
    furrow("add-trigger", f"--name={name}", f"--condition={condition}", *words)


def test_a_client_gets_captures_errors_and_rotations(furrow):
    furrow("create", "idle", "--no-output")
    trace = furrow.start()
    program = furrow.build("subscriber.c", package="lttng-ctl")
    chunk = furrow.run(program, trace.name, f"{furrow.load} emit=10").stdout.strip()
    assert furrow.sequences(chunk) == {0: counted(10) * 2} and listed(furrow) == {}


def test_buffer_usage_goes_up_and_down(furrow):
    channel = ("enable-channel", "c", "--subbuf-size=16k", "--num-subbuf=4", "--monitor-timer=20ms")
    session = furrow.start(channel, ("enable-event", "-c", "c", "load:*"), create=["--snapshot"]).name
    place = (f"--session={session}", "--channel=c")
    add(furrow, "high", "channel-buffer-usage-ge", *place, "--threshold-ratio=0.75", "--action=notify")
    program = furrow.serve("pin", "emit=10")
    assert done(furrow, "high") == [0]
    program("emit=10000")
    eventually(lambda: done(furrow, "high") == [1])
    add(furrow, "low", "channel-buffer-usage-le", *place, "--threshold-size=1k", "--action=notify")
    furrow("clear")
    eventually(lambda: done(furrow, "low") == [1])
    program("emit=10000")
    eventually(lambda: done(furrow, "high") == [2])


def test_a_size_rotates_and_a_rotation_notifies(furrow):
    trace = furrow.start()
    session = f"--session={trace.name}"
    add(
        furrow,
        "big",
        "session-consumed-size-ge",
        session,
        "--threshold-size=100k",
        "--action=rotate-session",
        trace.name,
    )
    add(furrow, "begun", "session-rotation-starts", session, "--action=notify")
    add(furrow, "ended", "session-rotation-finishes", session, "--action=notify")
    furrow.run(furrow.load, "emit=10000")
    eventually(lambda: [done(furrow, name) for name in ("big", "begun", "ended")] == [[1]] * 3)
    assert str(next((trace / "archives").iterdir())) in str(notifications(furrow, "ended"))


def test_triggers_are_saved_and_loaded(furrow):
    session = furrow.start(create=["--snapshot"]).name
    add(
        furrow,
        "slow <&?>",
        "event-rule-matches",
        "--name=load:*",
        "--exclude-name=load:mark",
        "--log-level=INFO..",
        '--filter=text != "?>" && number < 3',
        "--capture=number",
        "--capture=$ctx.vtid",
        "--action=notify",
        "--rate-policy=every:2",
        "--action=snapshot-session",
        session,
        "--name=n",
        "--max-size=1M",
    )
    add(
        furrow,
        "big",
        "session-consumed-size-ge",
        f"--session={session}",
        "--threshold-size=1G",
        "--action=stop-session",
        session,
        "--rate-policy=once-after:3",
    )
    before = listed(furrow)
    furrow("save", "-o", furrow.folder / "saved")
    for name in before:
        furrow("remove-trigger", name)
    furrow("destroy")
    furrow("load", "-i", furrow.folder / "saved")
    assert listed(furrow) == before
    furrow.run("xmllint", "--noout", "--schema", "/usr/share/xml/lttng/session.xsd", f"saved/{session}.lttng")
