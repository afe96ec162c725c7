"""Quick checks that code in traced programs keeps to glibc 2.28. `make test-old-systems` runs it there."""

import re

import pytest

from harness import REPOSITORY, not_sanitized

pytestmark = not_sanitized

# glibc 2.28 has these in libpthread, libdl and librt, or under other names. They got a new version later.
MOVED = re.compile(
    r"_*(pthread|sem|timer|mtx|cnd|thrd)_(?!.*clock(lock|wait|rdlock|wrlock|join)|attr_.etsigmask).*"
    r"|dl(m?open|close|v?sym|error|info|addr1?)|[fl]?stat(at)?(64)?|__isoc23_.*"
)


def test_the_libraries_need_no_later_function(furrow):
    helpers = (furrow.prefix / "lib/furrow").rglob("lib*.so.*")
    libraries = {path.resolve() for path in helpers if "-ctl" not in path.name}
    assert len(libraries) > 10
    later = [
        (library.name, name)
        for library in sorted(libraries)
        for name, minor in re.findall(r" U (\w+)@GLIBC_2\.(\d+)", furrow.run("nm", "-D", library).stdout)
        if int(minor) > 28 and not MOVED.fullmatch(name)
    ]
    assert later == []


@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_objects_are_found_without_the_loaders_help(furrow, kind):
    program = furrow.build("loaders_list.cpp", "-std=c++20", f"-I{REPOSITORY}/src", kind, package="furrow")
    furrow.run(program, "libresolv.so.2", "libanl.so.1")
