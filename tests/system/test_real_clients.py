"""Other people's programs and headers, as Debian and conda-forge ship them."""

import os
import platform
import shutil
from pathlib import Path

import pytest

from harness import REPOSITORY, not_sanitized
from test_binaries import ROUND, UNAWARE, build, record

pytestmark = not_sanitized

needs_conda = pytest.mark.skipif(
    not shutil.which("micromamba") or platform.machine() != "x86_64", reason="needs micromamba, on x86-64"
)


def conda_package(furrow, wanted):
    """Installed once, beside the installation under test."""
    folder = furrow.prefix.parent / "conda" / wanted.replace("=", "-")
    if not (folder / "complete").exists():
        shutil.rmtree(folder, ignore_errors=True)
        command = ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", wanted]
        furrow.run(*UNAWARE, *command, env=dict(os.environ), timeout=800)
        (folder / "complete").touch()
    return Path(folder)


def test_libcamera(furrow):
    trace, _ = furrow.record("cam", "--list")
    metadata = furrow.run("babeltrace2", "-o", "ctf-metadata", next(trace.rglob("metadata")).parent).stdout
    assert '"libcamera:request_complete_buffer"' in metadata


@needs_conda
def test_dotnet(furrow):
    dotnet = conda_package(furrow, "dotnet-sdk=8") / "lib/dotnet/dotnet"
    settings = {
        "DOTNET_LTTng": "1",
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    }
    trace, result = furrow.record(dotnet, "--version", options=["--lossless"], env=settings)
    assert result.stdout.startswith("8.") and "warning" not in result.stderr
    assert any("DotNETRuntime:" in line and "System.Private.CoreLib" in line for line in furrow.lines(trace))


@needs_conda
def test_the_older_structures_agree_with_the_real_headers(furrow):
    headers = conda_package(furrow, "lttng-ust=2.10") / "include"
    flags = ["-std=c++20", "-fsyntax-only", "-isystem", headers, f"-I{REPOSITORY}/src"]
    build(furrow, "older_layouts.cpp", *flags, compiler="g++")


@needs_conda
@pytest.mark.parametrize("flags", ["", "-D_LGPL_SOURCE -lurcu-bp", "-fno-pie -no-pie"])
def test_a_program_built_against_lttng_2_10_with_condas_rpath(furrow, flags):
    real = conda_package(furrow, "lttng-ust=2.10")
    linking = [
        f"-L{real}/lib",
        f"-Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,{real}/lib",
        "-llttng-ust",
    ]
    built = build(
        furrow, "shipped.c", "shipped_provider.c", "-isystem", real / "include", *flags.split(), *linking
    )
    assert "[liblttng-ust.so.0]" in furrow.run("readelf", "--dynamic", built).stdout
    assert record(furrow, built, "round", "fork", "round")[0] == 3 * ROUND
