"""The real lttng-tools, with a daemon of the test's own."""

import os
import subprocess

import pytest

from harness import eventually

# Root's daemon has one socket for the whole machine.
AS_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []


@pytest.fixture
def stock(furrow):
    """Runs its `lttng WORDS`. `stock.home` is a folder that both it and Furrow can write to."""
    home = furrow.folder / "stock"
    home.mkdir()
    home.chmod(0o777)
    plain = furrow.plain_env | {"LTTNG_HOME": str(home), "HOME": str(home)}

    def lttng(*words, status=0):
        result = subprocess.run([*AS_USER, "lttng", "--no-sessiond", *map(str, words)], env=plain, cwd=home,
                                capture_output=True, text=True, timeout=60)
        assert status in (None, result.returncode), (words, result.stderr)
        return result

    lttng.home = home
    daemon = subprocess.Popen([*AS_USER, "lttng-sessiond", "--no-kernel", "--quiet"], env=plain, cwd=home)
    try:
        eventually(lambda: lttng("list", status=None).returncode == 0)
        yield lttng
    finally:
        daemon.terminate()
        daemon.wait(60)
