import os
from contextlib import closing
from pathlib import Path

import pytest

from harness import Furrow


@pytest.fixture
def furrow(tmp_path):
    with closing(Furrow(Path(os.environ["FURROW_PREFIX"]), tmp_path, tmp_path)) as driver:
        yield driver
