"""The helpers and the dynamic loader, and what the helpers take from the program."""

import shutil

import pytest

import test_binaries
from harness import counted, not_sanitized

pytestmark = not_sanitized
HELPERS = ["--memory", "--locks", "--functions", "--libraries"]
LEAK = "#include <stdlib.h>\nvoid* volatile block; int main(void) { block = malloc(7020); }"


def compiled(furrow, source, *flags):
    output = furrow.fresh("built")
    furrow.run("gcc", "-o", output, "-xc", "-", "-xnone", *flags, input=source)
    return output


def has_leak(furrow, trace):
    return any("size = 7020," in line for line in furrow.lines(trace))


def test_a_library_that_starts_before_libc_leaves_the_environment(furrow):
    library = compiled(furrow, "char data;", "-shared", "-nodefaultlibs")
    for _ in range(3):
        library = compiled(furrow, "char data;", "-shared", "-Wl,--no-as-needed", library)
    source = '#include <stdio.h>\n#include <stdlib.h>\nint main(void) { puts(getenv("SETTING")); }'
    program = compiled(furrow, source, "-Wl,--no-as-needed", library)
    trace, result = furrow.record(program, options=HELPERS, env={"SETTING": "kept"})
    assert result.stdout == "kept\n" and any("lttng_ust_libc:malloc" in line for line in furrow.lines(trace))


def test_a_script_can_set_the_library_path(furrow):
    script = furrow.fresh("start")
    script.write_text('#!/bin/sh\nexport LD_LIBRARY_PATH=/opt/shop/lib\nexec "$@"\n')
    script.chmod(0o755)
    trace, result = furrow.record(script, compiled(furrow, LEAK), options=HELPERS[:2])
    assert has_leak(furrow, trace) and "warning" not in result.stderr
    shipped = test_binaries.build(furrow, "confining.c", "-lseccomp", *test_binaries.LIBRARIES)
    for command in [script], ["sh", script], ["env", "LD_LIBRARY_PATH=/opt"]:
        assert furrow.sequences(furrow.record(*command, shipped, "emit=3")[0]) == {0: counted(3)}


def test_so_it_can_where_the_installation_has_a_space(furrow):
    prefix = shutil.copytree(furrow.prefix, furrow.folder / "my tools", symlinks=True)
    furrow.run(
        prefix / "bin/furrow",
        "record",
        "-o",
        "out",
        "--memory",
        "--",
        "sh",
        "-c",
        'unset LD_LIBRARY_PATH; exec "$0"',
        compiled(furrow, LEAK),
    )
    assert has_leak(furrow, furrow.folder / "out")


def test_a_program_can_be_started_through_the_loader(furrow):
    program = compiled(furrow, LEAK)
    loader = furrow.run("readelf", "-l", program).stdout.split("interpreter: ")[1].split("]")[0]
    trace, result = furrow.record(loader, "--argv0", "shop", program, options=["--memory"])
    assert has_leak(furrow, trace) and "warning" not in result.stderr
    static = compiled(furrow, LEAK, "-static-pie")
    assert "linked statically" in furrow.record(loader, static, options=["--memory"], status=None)[1].stderr


def test_the_helpers_bring_no_library_but_furrows(furrow):
    def libraries(listing):
        return {line.split()[-1] for line in listing.splitlines() if ".so" in line}

    plain = libraries(furrow.run("cat", "/proc/self/maps").stdout)
    traced = libraries(furrow.record("cat", "/proc/self/maps", options=[*HELPERS, "--roctx"])[1].stdout)
    assert len(traced) > len(plain) and all(path.startswith(str(furrow.prefix)) for path in traced - plain)


@pytest.mark.parametrize(
    "options", [[], ["--filter", "$ctx.vpid > 0"], ["--buffer-size=4K"], ["--clock=monotonic"]]
)
def test_the_helpers_take_little_stack(furrow, options):
    program = furrow.build("small_stack.c", "-finstrument-functions", "-Wl,-z,now", package=None)
    traced = furrow.record(program, options=[*HELPERS, *options])[1].stdout.split()
    # docs/guest.md states these figures. With so small a buffer, events wait for the collector.
    limit = 1700 if "--filter" in options else 2100 if "--buffer-size=4K" in options else 1400
    assert len(traced) == 3 and max(map(int, traced)) <= limit, traced


def test_each_library_is_described_without_a_look_at_the_others(furrow):
    library = compiled(furrow, "char data;", "-shared")
    for number in range(30):
        shutil.copy(library, furrow.folder / f"lib{number}.so")
    program = compiled(
        furrow,
        r"""#include <dlfcn.h>
        #include <stdio.h>
        int main(void) {
            void* handles[30];
            for (int number = 0; number < 30; ++number) {
                char path[32];
                sprintf(path, "./lib%d.so", number);
                handles[number] = dlopen(path, RTLD_NOW);
            }
            for (int number = 0; number < 30; ++number) dlclose(handles[number]);
        }""",
    )
    furrow.run(
        "strace",
        "-f",
        "-e",
        "trace=openat",
        "-o",
        "calls",
        furrow.command,
        "record",
        "-o",
        "out",
        "--libraries",
        "--",
        program,
    )
    assert (furrow.folder / "calls").read_text().count("thread-self/maps") <= 3
    lines = furrow.lines(furrow.folder / "out")
    loaded = [line.split('path = "')[1].split('"')[0] for line in lines if "lttng_ust_lib:load" in line]
    assert loaded == [str(furrow.folder / f"lib{number}.so") for number in range(30)]
    assert sum("lttng_ust_lib:unload" in line for line in lines) == 30


def test_another_tracer_can_register_with_roctx(furrow):
    source = r"""#include <stdio.h>
        struct arguments { const char* message; unsigned long id; };
        void roctxRegisterTracerCallback(int (*)(unsigned, unsigned, struct arguments*));
        void roctxMarkA(const char*), roctxRangeStop(unsigned long);
        int roctxRangePushA(const char*), roctxRangePop(void);
        unsigned long roctxRangeStartA(const char*);
        static int show(unsigned domain, unsigned operation, struct arguments* given) {
            const char* message = given->message ? given->message : "-";
            return printf("%u %u %s %lu,", domain, operation, message, given->id);
        }
        int main(void) {
            roctxRegisterTracerCallback(show);
            roctxMarkA("a"), roctxRangePushA("b"), roctxRangePop(), roctxRangeStop(roctxRangeStartA("c"));
            roctxRegisterTracerCallback(0);
            roctxMarkA("d");
        }"""
    program = compiled(furrow, source, furrow.prefix / "lib/furrow/roctx/libroctx64.so.4")
    trace, result = furrow.record(program, options=["--roctx", "-e", "roctx:*"])
    assert result.stdout == "6 0 a 0,6 1 b 0,6 2 - 0,6 3 c 1,6 4 - 1," and len(furrow.events(trace)) == 6


def test_paired_events_are_lossless_unless_asked_otherwise(furrow):
    program = furrow.build("small_stack.c", "-finstrument-functions", package=None)
    for helper in HELPERS[:3]:
        assert furrow.discarded(furrow.record(program, options=[helper, "--buffer-size=4K"])[0]) == 0
    frozen = ["sh", "-c", 'kill -STOP $PPID; "$0"; kill -CONT $PPID', program]
    assert (
        furrow.discarded(furrow.record(*frozen, options=["--memory", "--discard", "--buffer-size=4K"])[0]) > 0
    )
    assert "exclude each other" in furrow("record", "--discard", "--lossless", "true", status=2).stderr
