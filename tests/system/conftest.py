import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import Furrow
from pages import browser, running_browser  # noqa: F401
from stock_lttng import stock  # noqa: F401

ALL_SKIPPED = 77


def pytest_sessionfinish(session, exitstatus):
    """CTest sees a file of tests as one. It gets a status for a skipped file, and a list of skipped tests."""
    results = session.config.pluginmanager.get_plugin("terminalreporter").stats
    skipped = results.get("skipped", [])
    if path := os.environ.get("FURROW_SKIPPED_TESTS"):
        with open(path, "a") as listing:
            listing.writelines(f"{report.nodeid}: {report.longrepr[2]}\n" for report in skipped)
        if exitstatus == 0 and skipped and not results.get("passed"):
            session.exitstatus = ALL_SKIPPED


@pytest.fixture(scope="session")
def scratch():
    """Unlike pytest's own, this folder can be entered by the other users that some tests become."""
    folder = Path(tempfile.mkdtemp(prefix="furrow-test-"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def furrow(scratch):
    """The installation under test, with a home folder and a run directory of the test's own."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    folder.chmod(0o755)
    driver = Furrow(Path(os.environ["FURROW_PREFIX"]), folder, scratch)
    yield driver
    driver.close()
    # A collector has no standard error, so ThreadSanitizer writes to files.
    races = [report.read_text() for report in folder.glob("data-race.*")]
    shutil.rmtree(folder, ignore_errors=True)
    assert not races, races[0]
