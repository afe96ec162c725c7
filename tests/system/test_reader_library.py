"""The installed reader library, as a program that uses it finds it."""

from harness import REPOSITORY, SANITIZERS
from made_traces import packet, packets, samples, write


def test_the_example_builds_with_cmake(furrow):
    build = furrow.fresh("build")
    furrow.run("cmake", "-G", "Ninja", "-S", REPOSITORY / "examples" / "reader", "-B", build,
               "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror" +
               (f" -fsanitize={SANITIZERS}" if SANITIZERS else ""))
    furrow.run("cmake", "--build", build)
    program = build / "field_statistics"
    trace = write(furrow.fresh("trace"), packets(range(200)), [packet([samples(5, [])], cpu=1)])
    assert furrow.run(program, trace, "number", "number >= 100").stdout == \
        "mill:tick: count 100, least 100, mean 149.5, greatest 199\n"
    assert "the field 'text' is not a number" in furrow.run(program, trace, "text", status=1).stderr


def test_pkg_config_names_the_library(furrow):
    assert "-lfurrow-reader" in furrow.run("pkg-config", "--libs", "furrow-reader").stdout
