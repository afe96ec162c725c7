"""Runs scripts in the Python that has pyarrow and the rest; see scripts/install-python-environment."""

import os
import textwrap


def settings(furrow):
    return {
        "PATH": f"{os.environ['FURROW_DATA_PYTHON']}/bin:{furrow.env['PATH']}",
        "SPARK_LOCAL_IP": "127.0.0.1",
    }


def run_python(furrow, script, *words):
    command = "python3", "-c", textwrap.dedent(script), *words
    result = furrow.run(*command, env=settings(furrow), timeout=900, status=None)
    # Spark logs much as it ends.
    assert result.returncode == 0, result.stderr.rpartition("\nTraceback")[2][:3000]
    return result
