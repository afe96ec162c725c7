#include "sampler/jit_map.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace furrow::sampler {
namespace {

RC_GTEST_PROP(JitLine, IsReadInEverySpelling,
              (uint32_t address, uint16_t size, bool has_prefix, bool is_capital)) {
    const std::string_view prefix = has_prefix ? "0x" : "";
    const auto hexadecimal = [&](uint64_t number) {
        return is_capital ? fmt::format("{}{:X}", prefix, number) : fmt::format("{}{:016x}", prefix, number);
    };
    const std::string line = hexadecimal(address) + *rc::gen::element(+" ", +"\t", +"  ") +
                             hexadecimal(size + 1U) + " JS:*fib a.js:1" + *rc::gen::element(+"", +"\r", +" ");
    const JitSymbol symbol = parse_jit_line(line).value_or(JitSymbol{});
    RC_ASSERT(symbol.address == address && symbol.size == size + 1U && symbol.name == "JS:*fib a.js:1");
}

TEST(JitMap, FollowsAFileThatGrowsOrIsWrittenAnew) {
    const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
    JitMap map(getpid());
    const auto names_after = [&](const char* text, std::ios::openmode mode) {
        std::ofstream(path, mode) << text;
        std::string names;
        map.read_new([&](const JitSymbol& symbol) { names += fmt::format("{};", symbol.name); });
        return names;
    };
    EXPECT_EQ(names_after("10 8 one\n20 8 tw", std::ios::trunc), "one;");
    EXPECT_EQ(names_after("o\n", std::ios::app), "two;");
    EXPECT_EQ(names_after("10 8 three\n20 8 four\n30 8 five\n", std::ios::trunc), "three;four;five;");
    std::filesystem::remove(path);
}

}  // namespace
}  // namespace furrow::sampler
