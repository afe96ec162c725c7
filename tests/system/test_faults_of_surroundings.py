"""Disks, folders and shared files that fill up, vanish or are written over."""

import os
import shutil
import signal

import pytest

from faults import EVENTS, SCALE, WITHOUT_RSEQ, channel, dice, in_own_mounts
from harness import ONE_CPU, counted, eventually, needs_root, not_sanitized


def shared_file(furrow, trace, pattern):
    return next((furrow.run_directory / "sessions" / trace.name).glob(pattern))


def flush(furrow):
    furrow("status")


@needs_root
@pytest.mark.parametrize("mode", ["discard", "lossless"])
def test_a_full_disk_and_then_room_again(furrow, mode):
    script = f"""mkdir disk; mount -t tmpfs -o size=1M tmpfs disk
        furrow -q create -o disk/out; furrow -q {" ".join(channel(mode, size="1M"))}
        furrow -q enable-event -c c 'load:*'; furrow -q start
        "$0" writer=1 emit=1000; furrow status >/dev/null; cat /dev/zero >disk/rest || true
        "$0" writer=2 emit=20000; furrow status >/dev/null || true; cp -r disk/out full
        furrow rotate || true; rm disk/rest
        "$0" writer=3 emit=1000; furrow destroy || true; cp -r disk/out whole"""
    result = in_own_mounts(furrow, script, furrow.load)
    assert "No space left on device" in result.stderr
    assert furrow.sequences("full")[1] == counted(1000)
    found = furrow.sequences("whole")
    assert found[1] == found[3] == counted(1000)
    assert len(found.get(2, [])) + furrow.discarded("whole") == 20000 > len(found.get(2, []))


@needs_root
@pytest.mark.parametrize(
    "obstacle, complaint",
    [
        ("mount -t tmpfs -o size=4k tmpfs /dev/shm; cat /dev/zero >/dev/shm/rest || true", "No space left"),
        ("mount -t tmpfs -o ro tmpfs /dev/shm", "Read-only file system"),
        ("mount -t tmpfs tmpfs /dev", "No such file or directory"),
    ],
)
def test_shared_memory_that_cannot_be_used(furrow, obstacle, complaint):
    script = f"""unset FURROW_RUNDIR; {obstacle}
        # LeakSanitizer warns in the child of a process that has had threads of its own.
        ASAN_OPTIONS=detect_leaks=0:exitcode=99 "$0" emit=10 threads=2 fork emit=10 >output 2>&1
        for command in 'record true' create; do furrow $command && exit 9; done; true"""
    result = in_own_mounts(furrow, script, furrow.load)
    assert (furrow.folder / "output").read_text() == ""
    assert (
        len([line for line in result.stderr.splitlines() if "/dev/shm/furrow" in line and complaint in line])
        == 2
    )


@needs_root
@pytest.mark.parametrize("settings", [{}, WITHOUT_RSEQ])
@pytest.mark.parametrize("option", ["--lossless", "--flight-recorder", "--no-context"])
def test_shared_memory_that_fills_up(furrow, option, settings):
    script = """mkdir run; mount -t tmpfs -o size=1M,mode=755 tmpfs run
        furrow record -o out -e 'load:*' --buffer-size=64M "$1" "$0" each=50000 threads=2"""
    result = in_own_mounts(furrow, script, furrow.load, option, env=settings)
    kept = sum(map(len, furrow.sequences("out").values()))
    assert "no room for the buffers" in result.stderr and 5000 < kept == 100_000 - furrow.discarded("out")


@needs_root
def test_a_large_machine_fits_a_small_container(furrow):
    script = """mkdir run; mount -t tmpfs -o size=64M,mode=755 tmpfs run
        echo 0-383 >possible; mount --bind possible /sys/devices/system/cpu/possible
        cpus=$(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")')
        furrow record -o out -e 'load:*' --lossless taskset -c $cpus sh -c '
            "$0" each=500000 threads=2; du -k -s --apparent-size run; du -k -s run' "$0" """
    result = in_own_mounts(furrow, script, furrow.load)
    apparent, used = (int(line.split()[0]) << 10 for line in result.stdout.splitlines())
    assert apparent > 384 * (2 << 20) and used < 40 << 20
    assert "1,000,000 events kept, 0 lost" in result.stderr


@not_sanitized
@pytest.mark.parametrize("limit", range(4, 9))
def test_a_program_with_few_descriptors(furrow, limit):
    trace, _ = furrow.record(
        "prlimit", f"--nofile={limit}:{limit + 8}", furrow.load, "emit=10", "fork", "emit=5"
    )
    assert furrow.sequences(trace) == {0: counted(10), 1: counted(5)}


@not_sanitized
def test_one_free_descriptor_is_enough_to_join_a_session(furrow):
    with furrow.session() as trace:
        furrow.run("prlimit", "--nofile=4", furrow.load, "emit=10")
    assert furrow.sequences(trace) == {0: counted(10)}


@not_sanitized
def test_a_program_that_has_used_up_its_descriptors_can_be_attached_to(furrow):
    program = furrow.serve("hoard", wrapper=["prlimit", "--nofile=32"])
    with furrow.session() as trace:
        program("emit=10")
    assert furrow.sequences(trace) == {0: counted(10)}


@not_sanitized
def test_a_recording_with_few_descriptors(furrow):
    outcomes = set()
    for limit in range(5, 30):
        trace = furrow.fresh("trace")
        command = [furrow.command, "record", "-o", trace, "-e", "load:*", furrow.load, "emit=10"]
        result = furrow.run("prlimit", f"--nofile={limit}", *command, status=None)
        outcomes.add(result.returncode)
        if result.returncode == 0:
            assert furrow.sequences(trace) == {0: counted(10)}, limit
        else:
            assert "Too many open files" in result.stderr, limit
    assert outcomes == {0, 1}


def test_a_program_that_closes_and_reuses_all_descriptors(furrow):
    with furrow.session() as trace:
        program = furrow.serve("emit=1", "hoard")
        for command in ["stop", "start", "rotate"]:
            furrow(command)
        program("emit=1")
    assert furrow.sequences(trace) == {0: counted(2)} and (furrow.folder / "hoarded").read_bytes() == b""


@pytest.mark.parametrize(
    "victim", [".", "ust/uid/*/64-bit/c_*", "ust/uid/*/64-bit/index", "ust/uid/*/64-bit/metadata"]
)
def test_output_that_vanishes(furrow, victim):
    trace = furrow.start(channel("lossless"), EVENTS)
    program = furrow.serve("pin", "emit=10")
    flush(furrow)
    path = trace if victim == "." else next(trace.glob(victim))
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    program("emit=5000")
    result = furrow("destroy", status=None)
    if victim.endswith(("index", "metadata")):
        assert furrow.sequences(trace) == {0: counted(5010)}
    else:
        assert furrow.sequences(trace) == {0: counted(5000, first=10)} and "begun anew" in result.stderr


def write_over(path, random, places):
    with open(path, "r+b") as file:
        for start, end in places:
            for _ in range(random.choice([1, 4, 30])):
                length = random.choice([1, 8, 8, 64])
                file.seek(random.randrange(start, end) // length * length)
                file.write(random.choice([random.randbytes(length), bytes(length), b"\xff" * length]))


@pytest.mark.parametrize("mode", ["discard", "overwrite", "lossless"])
def test_stray_stores_into_the_rings(furrow, mode):
    for series in range(3 * SCALE):
        random = dice(mode, series)
        settings = random.choice([{}, WITHOUT_RSEQ])
        trace = furrow.start(channel(mode), EVENTS)
        program = furrow.serve("emit=300", wrapper=ONE_CPU, env=settings)
        rings = shared_file(furrow, trace, "buffers/*.0")
        used = [65536 + 131072 * lane for lane, flag in enumerate(rings.read_bytes()[48:1000]) if flag]
        # The header; a lane's head and limit, tail, marks and records.
        places = [(0, 100)] + [
            (lane + start, lane + end)
            for lane in used
            for start, end in [(0, 32), (128, 160), (256, 800), (4096, 20000)]
        ]
        for _ in range(3):
            write_over(rings, random, random.sample(places, 2))
            program("emit=1000")
        flush(furrow)
        program("emit=2000")
        flush(furrow)
        furrow.run(*ONE_CPU, furrow.load, "writer=77", "emit=100", env=settings)
        furrow("destroy", status=None)
        found = furrow.sequences(trace)
        assert found[77] == counted(100), series
        assert sum(map(len, found.values())) >= 5400 or furrow.discarded(trace) > 0, series
        program.process.communicate()
        assert program.process.returncode == 0


@pytest.mark.parametrize("is_killed", [False, True])
@pytest.mark.parametrize("size", [0, 4096, 65536, 65536 + 8192])
def test_a_ring_that_is_cut_short(furrow, size, is_killed):
    trace = furrow.start(channel("discard"), EVENTS)
    idle = furrow.serve("emit=500", wrapper=ONE_CPU)
    collector = furrow.status()["collector_pid"]
    if is_killed:
        os.kill(collector, signal.SIGKILL)
    os.truncate(shared_file(furrow, trace, "buffers/*.0"), size)
    flush(furrow)
    idle("emit=100")
    furrow.run(furrow.load, "writer=7", "emit=100")
    assert "was cut short" in furrow("destroy").stderr
    assert furrow.sequences(trace) == {0: counted(600), 7: counted(100)}


def test_a_ring_that_is_deleted_is_reported(furrow):
    trace = furrow.start(channel("discard"), EVENTS)
    program = furrow.serve("emit=5")
    shared_file(furrow, trace, "buffers/*.0").unlink()
    program("emit=5")
    assert "was deleted; programs that have started since" in furrow("destroy").stderr
    assert furrow.sequences(trace) == {0: counted(10)}


@pytest.mark.parametrize("is_killed", [False, True])
@pytest.mark.parametrize("damage", ["cut", "overwritten"])
def test_a_damaged_registry(furrow, damage, is_killed):
    trace = furrow.start(channel("discard"), EVENTS)
    program = furrow.serve("emit=5", "mark=1")
    collector = furrow.status()["collector_pid"]
    if is_killed:
        os.kill(collector, signal.SIGKILL)
    registry = shared_file(furrow, trace, "buffers/*.registry")
    os.truncate(registry, 30) if damage == "cut" else write_over(registry, dice(), [(0, 64), (64, 900)])
    program("emit=5", "mark=2")
    flush(furrow)
    furrow.run(furrow.load, "writer=7", "emit=3")
    assert "registry was damaged and has been restored" in furrow("destroy").stderr
    assert furrow.sequences(trace) == {0: counted(10), 7: counted(3)}
    assert sum("load:mark" in line for line in furrow.lines(trace)) == 2


@pytest.mark.parametrize("damage", ["cut", "overwritten", "deleted"])
def test_a_damaged_config(furrow, damage):
    trace = furrow.start(channel("discard"), EVENTS)
    program = furrow.serve("emit=5")
    config = shared_file(furrow, trace, "control/config")
    intact = config.read_bytes()
    config.unlink() if damage == "deleted" else config.write_bytes(
        intact[:40] if damage == "cut" else intact[:40] + bytes(len(intact) - 40)
    )
    furrow.run(furrow.load, "writer=6", "emit=1")
    program("emit=5")
    eventually(lambda: config.exists() and config.read_bytes() == intact)
    furrow.run(furrow.load, "writer=7", "emit=3")
    assert "config was damaged and has been restored" in furrow("destroy").stderr
    found = furrow.sequences(trace)
    assert (found[0], found[7]) == (counted(10), counted(3))


def test_a_frozen_collector_delays_no_program(furrow):
    with furrow.session() as trace:
        collector = furrow.status()["collector_pid"]
        os.kill(collector, signal.SIGSTOP)
        try:
            furrow.run(furrow.load, "emit=100", "fork", "emit=100")
        finally:
            os.kill(collector, signal.SIGCONT)
    assert furrow.sequences(trace) == {0: counted(100), 1: counted(100)}


@needs_root
def test_containers_that_share_only_a_home_folder_get_a_message(furrow):
    script = """unset FURROW_RUNDIR; mount -t tmpfs tmpfs /dev/shm
        furrow -q create -o out; furrow -q enable-event 'load:*'; furrow -q start
        unshare --mount sh -c 'mount -t tmpfs tmpfs /dev/shm; "$0" emit=5' "$0"; furrow destroy"""
    assert "FURROW_RUNDIR" in in_own_mounts(furrow, script, furrow.load).stderr
