"""The quick cases of `make test-real`: Debian's programs do the same with Furrow as without."""

import sys

import pytest

from harness import REPOSITORY, not_sanitized

sys.path.append(str(REPOSITORY / "tests/real"))
from comparison import compare, copies, trial  # noqa: E402, F401
from debian_programs import CASES  # noqa: E402


@not_sanitized
@pytest.mark.parametrize("case", [case for case in CASES if case.quick], ids=str)
def test_unchanged(trial, case):  # noqa: F811
    compare(trial, case)
