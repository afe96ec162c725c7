"""Builds the Python package for pip, with CMake. It needs nothing from a package index."""

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VERSION = re.findall(r"project\(Furrow VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
TAG = "cp310-abi3-" + re.sub(r"\W", "_", sysconfig.get_platform())
INFO = f"furrow-{VERSION}.dist-info"
METADATA = f"""Metadata-Version: 2.1
Name: furrow
Version: {VERSION}
Summary: Write events to Furrow's traces, and read CTF traces as Arrow tables
License: MIT
Requires-Python: >=3.10
Provides-Extra: arrow
Requires-Dist: pyarrow>=15; extra == "arrow"
Provides-Extra: spark
Requires-Dist: pyarrow>=15; extra == "spark"
Requires-Dist: pyspark>=4.0; extra == "spark"
"""
SOURCES = "CMakeLists.txt LICENSE README.md cmake include packaging pyproject.toml python scripts src".split()


def _build(tree: Path, folder: Path) -> None:
    options = "BUILD_TYPE=Release", "UNITY_BUILD=ON", "UNITY_BUILD_BATCH_SIZE=16"
    parts = "-DFURROW_WHEEL=ON", "-DFURROW_PAGE=OFF", "-DFURROW_CALLS=OFF"
    configure = ["cmake", "-S", str(ROOT), "-B", str(folder), *parts]
    if not shutil.which("cmake") or subprocess.call(configure + [f"-DCMAKE_{each}" for each in options]):
        raise SystemExit(
            "Furrow is built from source, with the packages that `scripts/install-packages build` adds"
        )
    jobs = str(len(os.sched_getaffinity(0)))
    subprocess.check_call(
        ["cmake", "--build", folder, "-j", jobs, "-t", "furrow_python", "furrow_python_tables"]
    )
    subprocess.check_call(["cmake", "--install", folder, "--component", "wheel", "--prefix", tree, "--strip"])


def write_wheel(tree: Path, wheel_directory: str) -> str:
    files = {
        str(path.relative_to(tree)): path.read_bytes() for path in sorted(tree.rglob("*")) if path.is_file()
    }
    files[f"{INFO}/METADATA"] = METADATA.encode()
    files[f"{INFO}/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files[
        f"{INFO}/WHEEL"
    ] = f"Wheel-Version: 1.0\nGenerator: furrow\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode()
    record = f"{INFO}/RECORD,,\n"
    name = f"furrow-{VERSION}-{TAG}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
            record += f"{path},sha256={digest},{len(content)}\n"
        wheel.writestr(f"{INFO}/RECORD", record)
    return name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory() as folder:
        _build(Path(folder, "tree"), Path(folder, "build"))
        return write_wheel(Path(folder, "tree"), wheel_directory)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    top = f"furrow-{VERSION}"
    with tempfile.TemporaryDirectory() as folder, tarfile.open(
        f"{sdist_directory}/{top}.tar.gz", "w:gz"
    ) as archive:
        Path(folder, "PKG-INFO").write_text(METADATA)
        for path in [Path(folder, "PKG-INFO"), *(ROOT / name for name in SOURCES)]:
            archive.add(
                path, f"{top}/{path.name}", filter=lambda each: None if "__pycache__" in each.name else each
            )
    return f"{top}.tar.gz"
