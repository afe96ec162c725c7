import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import Furrow
from stock_lttng import stock  # noqa: F401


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
    shutil.rmtree(folder, ignore_errors=True)
