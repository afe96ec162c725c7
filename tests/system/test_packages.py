"""The Debian packages of the build under test, and the systemd unit."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import textwrap
from pathlib import Path

import pytest

from documents import PAGES, run_script, script_of, write_files
from harness import counted, eventually, needs_root, not_sanitized

pytestmark = not_sanitized


@pytest.fixture(scope="module")
def packages(scratch):
    if not shutil.which("dpkg") or "FURROW_BUILD" not in os.environ:
        pytest.skip("needs dpkg, and the build folder in FURROW_BUILD")
    settings = Path(os.environ["FURROW_BUILD"]) / "CPackConfig.cmake"
    quick = "CPACK_DEBIAN_COMPRESSION_TYPE=gzip"
    subprocess.run(
        ["cpack", "--config", settings, "-B", scratch / "packages", "-D", quick], check=True, umask=0o77
    )
    return {path.name.split("_")[0]: path for path in (scratch / "packages").glob("*.deb")}


def files_of(furrow, package):
    return re.findall(r"(?m)^[^d].*? \.(/\S+)", furrow.run("dpkg-deb", "--contents", package).stdout)


def test_the_runtime_stands_alone(furrow, packages):
    assert sorted(packages) == ["furrow", "libfurrow-dev", "libfurrow1"]
    assert re.fullmatch(
        r"libc6 \(.*\)\n", furrow.run("dpkg-deb", "-f", packages["libfurrow1"], "Depends").stdout
    )
    assert all(
        re.search(r"/(libfurrow\.so\.1.*|copyright)$", name)
        for name in files_of(furrow, packages["libfurrow1"])
    )


def test_nothing_is_taken_from_lttng(furrow, packages):
    for package in packages.values():
        assert "lttng" not in furrow.run("dpkg-deb", "-f", package, "Depends").stdout
        outside = [
            name for name in files_of(furrow, package) if not re.match("/usr/(lib|share/doc)/furrow/", name)
        ]
        assert [name for name in outside if "furrow" not in name.lower() or "lttng" in name] == []


@needs_root
def test_an_ordinary_user_runs_the_readme(furrow, packages):
    """dpkg installs them beside LTTng's, into overlays that only this test sees."""
    home = furrow.fresh("home")
    home.mkdir()
    write_files(PAGES[0], home)
    shutil.chown(home, "nobody")
    example = re.sub(r".* --html .*", "", script_of(PAGES[0]))
    example += textwrap.dedent(
        """
        cc -g -finstrument-functions shop.c -o calls -lfurrow
        furrow record --functions --locks --profile -- ./calls
        furrow view --calls --max-depth 1 -x '*'
        furrow record --memory -- ls
        furrow report memory --json
        furrow record -o from-python -- python3 -c 'import furrow; furrow.event("python:greeting")'
        python3 -c 'import furrow; print(furrow.open("from-python").tables)'
        """
    )
    example += 'lttng --version; eval "$(furrow env)"; lttng --version\n'
    example += "furrow doctor ./shop; furrow env; pkg-config --libs furrow"
    overlays = furrow.fresh("overlays")
    overlays.mkdir()
    script = f"""
        mount -t tmpfs none {overlays}
        mount -t tmpfs none /dev/shm
        for folder in /usr /etc /var; do
            own={overlays}$folder
            mkdir -p $own/upper $own/work
            mount -t overlay none $folder -o lowerdir=$folder,upperdir=$own/upper,workdir=$own/work
        done
        dpkg --force-unsafe-io --no-triggers --install {" ".join(map(str, packages.values()))}
        cd {home}
        setpriv --reuid=nobody --regid=nogroup --clear-groups env -i HOME={home} PATH=/usr/bin \\
            bash -ec {shlex.quote(example)}
    """
    system = {"PATH": "/usr/sbin:/usr/bin", "LD_LIBRARY_PATH": ""}
    output = run_script(furrow, script, "unshare", "--mount", env=system).stdout
    assert re.search(r"(?s)Slowest.*?id=(\d+)", output)[1] == "42"
    assert "| main();" in output and "'python:greeting'" in output
    assert re.search(r'"checked_at_exit": ?true', output)
    assert ["furrow" in line for line in re.findall(r"(?m)^lttng .*", output)] == [False, True]
    assert "started from this shell, it loads /usr/lib/libfurrow.so.1" in output
    assert "-lfurrow" in output and "rpath" not in output
    # The system's own modules would come before those of a virtual environment.
    assert "export PYTHONPATH=/usr/lib/furrow/lttng/lib/python3/dist-packages\n" in output


def test_the_units_command(furrow):
    unit = (furrow.prefix / "lib/systemd/system/furrow.service").read_text()
    settings = dict(re.findall(r"(?m)^(\w+)=(.*)", re.sub("%[tE]", str(furrow.folder), unit)))
    folder, pid_file = furrow.folder / settings["ConfigurationDirectory"], Path(settings["PIDFile"])
    folder.mkdir(parents=True)

    def run_unit(work):
        assert furrow.spawn(*settings["ExecStart"].split()).wait() == 0
        work()
        os.kill(int(pid_file.read_text()), signal.SIGTERM)
        eventually(lambda: not pid_file.exists())

    def save_a_session():
        furrow.start()
        furrow("add-trigger", "--name=saved", "--condition=event-rule-matches", "--action=notify")
        furrow("save", "--output-path", folder)

    def use_what_is_loaded():
        assert "name: saved" in furrow("list-triggers").stdout
        furrow.run(furrow.load, "emit=5")

    run_unit(save_a_session)
    run_unit(use_what_is_loaded)
    assert list(furrow.sequences(furrow.folder / "trace1").values()) == [counted(5)]
