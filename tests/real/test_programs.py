"""Debian's programs do the same with Furrow as without. `make test-real` runs this."""

import pytest

from comparison import compare, copies, trial  # noqa: F401
from debian_programs import CASES


@pytest.mark.parametrize("case", CASES, ids=str)
def test_unchanged(trial, case):  # noqa: F811
    compare(trial, case)
