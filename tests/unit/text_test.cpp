#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "filter/wildcard.hpp"
#include "os/error.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::text {
namespace {

TEST(Size, ReadsUnits) {
    EXPECT_EQ(parse_size("4096", "-s"), 4096U);
    EXPECT_EQ(parse_size("0x1000", "-s"), 4096U);
    EXPECT_EQ(parse_size("64k", "-s"), 64U << 10);
    EXPECT_EQ(parse_size("16MiB", "-s"), 16U << 20);
    EXPECT_EQ(parse_size("2G", "-s"), 2ULL << 30);
    for (const char* text : {"4mb", "4MB", "4Mb", "4mib", "4Mi", "4 MiB", "4.0M", "0x4M"})
        EXPECT_EQ(parse_size(text, "-s"), 4U << 20) << text;
    EXPECT_EQ(parse_size("1.5G", "-s"), 3U << 29);
    EXPECT_EQ(parse_size(".5k", "-s"), 512U);
    EXPECT_EQ(parse_size("0.0001k", "-s"), 1U);
}

TEST(Size, RefusesWhatIsNoSize) {
    for (const char* text : {"", "M", "-1", "1.5", "1.M", "1,5M", "0x1.8M", "16X", "1 ", "1M1",
                             "99999999999999999999", "99999999999G"}) {
        EXPECT_THROW(parse_size(text, "-s"), UsageError) << text;
    }
}

TEST(Size, ArgumentFormReadsBack) {
    EXPECT_TRUE(rc::check([](uint32_t number, uint8_t shift) {
        const uint64_t bytes = uint64_t{number} << (shift % 32);
        RC_ASSERT(parse_size(format_size_argument(bytes), "-s") == bytes);
    }));
}

TEST(Time, ReadsUnits) {
    for (const char* text :
         {"1500000", "1.5s", "1.5S", "1.50 s", "1500ms", "1s500ms", "1500000µs", "0.025min"})
        EXPECT_EQ(parse_microseconds(text, "-t"), 1'500'000U) << text;
    EXPECT_EQ(parse_microseconds("1h30m", "-t"), 5'400'000'000U);
    EXPECT_EQ(parse_microseconds("1ns", "-t"), 1U);
    EXPECT_EQ(read_nanoseconds("1.000000001", 1'000'000'000), 1'000'000'001U);
}

TEST(Time, RefusesWhatIsNoTime) {
    for (const char* text :
         {"", "s", "-1s", "1.5", "1.s", "1m30", "1 2s", "1.2.3s", "5y", "9999999h", "3000000h"})
        EXPECT_THROW(parse_microseconds(text, "-t"), UsageError) << text;
}

TEST(Quantity, IsWrittenForPeople) {
    EXPECT_EQ(format_size(1536), "1.5 KiB");
    EXPECT_EQ(format_size(16 << 20), "16 MiB");
    EXPECT_EQ(count_of(1, "event"), "1 event");
    EXPECT_EQ(count_of(1234567, "event"), "1,234,567 events");
}

TEST(Nearest, FindsTheLikelyName) {
    const std::vector<std::string> names{"load:small", "load:mixed", "shop:order"};
    EXPECT_EQ(nearest("load:mixd", names), "load:mixed");
    EXPECT_EQ(nearest("shpo:*", names), "shop:order");
    EXPECT_EQ(nearest("order", names), "shop:order");
    EXPECT_EQ(nearest("SHOP:ORDER", names), "shop:order");
    EXPECT_EQ(nearest("zzzzzzzz", names), std::nullopt);
}

TEST(Printable, EscapesControlsAndBrokenCharacters) {
    EXPECT_EQ(printable("é\x1b[2J\xff\xc2\x9b"), "é\\x1b[2J\\xff\\xc2\\x9b");
    EXPECT_EQ(shell_word("it's here"), "'it'\\''s here'");
}

TEST(Wildcard, FollowsStarsAndEscapes) {
    using filter::matches_wildcard;
    EXPECT_TRUE(matches_wildcard("l*:*mi*", "load:mixed"));
    EXPECT_TRUE(matches_wildcard("*", ""));
    EXPECT_TRUE(matches_wildcard("a\\*", "a*"));
    EXPECT_FALSE(matches_wildcard("a\\*", "ab"));
    EXPECT_FALSE(matches_wildcard("load:m*d", "load:mixes"));
}

}  // namespace
}  // namespace furrow::text
