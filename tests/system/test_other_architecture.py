"""The runtime, cross-built for whichever of x86-64 and AArch64 is not the host, under qemu-user."""

import platform

from harness import PROGRAMS, REPOSITORY, counted, not_sanitized

OTHER = "aarch64" if platform.machine() == "x86_64" else "x86_64"


@not_sanitized
def test_a_cross_built_program_is_recorded(furrow):
    tools = f"{OTHER}-linux-gnu"
    furrow.run(
        "cmake",
        "-G",
        "Ninja",
        "-S",
        REPOSITORY,
        "-B",
        "cross",
        "-DFURROW_TOOLS=OFF",
        "-DFURROW_WARNINGS_ARE_ERRORS=ON",
        "-DCMAKE_CXX_FLAGS=-O1",
        "-DCMAKE_SYSTEM_NAME=Linux",
        f"-DCMAKE_C_COMPILER={tools}-gcc",
        f"-DCMAKE_CXX_COMPILER={tools}-g++",
        env=furrow.plain_env,
    )
    furrow.run("cmake", "--build", "cross", timeout=600)
    for source in ("load.c", "native.c"):
        furrow.run(
            f"{tools}-gcc",
            "-O2",
            "-Wall",
            "-Wextra",
            "-Werror",
            f"-I{REPOSITORY}/include",
            f"-I{PROGRAMS}",
            PROGRAMS / source,
            "-o",
            source[:-2],
            "-Lcross/lib",
            "-lfurrow",
        )
    emulator = [f"qemu-{OTHER}", "-L", f"/usr/{tools}", "-E", "LD_LIBRARY_PATH=cross/lib"]

    # The emulated counter is not the host's.
    options = ["--clock=monotonic", "--lossless", "--buffer-size=64K"]
    trace, _ = furrow.record(
        *emulator, "load", "each=5000", "threads=4", "writer=7", "fork", "emit=10", options=options
    )
    assert furrow.sequences(trace) == {8: counted(10)} | {writer: counted(5000) for writer in range(1, 5)}

    native = furrow.build("native.c", package="furrow")
    emulated, own = (
        furrow.events(furrow.record(*command, options=["--no-context", *options])[0])
        for command in ([*emulator, "native"], [native])
    )
    assert emulated == own
