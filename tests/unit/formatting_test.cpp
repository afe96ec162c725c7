#include "io/formatting.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace furrow::io {
namespace {

template <typename Write, typename Number>
std::string written(Write write, Number number) {
    char text[longest_number];
    return {text, write(text, number)};
}

TEST(Formatting, IntegersOfEveryLength) {
    for (uint64_t power = 1, digits = 1; digits <= 20; power *= 10, ++digits) {
        for (const uint64_t value : {power - 1, power, power + 1, 0 - power}) {
            EXPECT_EQ(written(write_decimal, value), std::to_string(value));
            EXPECT_EQ(written(write_signed, int64_t(value)), std::to_string(int64_t(value)));
            EXPECT_EQ(written(write_nine_digits, value % 1'000'000'000),
                      fmt::format("{:09}", value % 1'000'000'000));
        }
    }
    EXPECT_EQ(written(write_signed, INT64_MIN), "-9223372036854775808");
}

TEST(Formatting, APlainStringIsWrittenAsTheGeneralWayWould) {
    size_t written_quickly = 0;
    for (size_t size = 1; size <= longest_plain_string + 1; size += 4) {
        for (int byte = 0; byte < 256; ++byte) {
            std::string text = std::string(size - 1, 'a') + static_cast<char>(byte) + std::string(64, '"');
            char out[256];
            const char* end = try_plain_string(out, {text.data(), size});
            if (end == nullptr) continue;
            text.resize(size);
            EXPECT_EQ(std::string_view(out, end), c_string(text, true));
            EXPECT_EQ(std::string_view(out, end), json_string(text));
            ++written_quickly;
        }
    }
    EXPECT_EQ(written_quickly, 16U * 91);
}

TEST(Formatting, HexadecimalNumbersOfEveryLength) {
    const auto write = [](char* out, uint64_t value) { return write_in_base(out, value, 16, 64); };
    for (uint64_t value = 0xFEDC'BA98'7654'3210; value != 0; value >>= 1U)
        EXPECT_EQ(written(write, value), fmt::format("0x{:X}", value));
    EXPECT_EQ(written(write, 0), "0x0");
}

TEST(Formatting, RealsAsPrintfWritesThem) {
    std::mt19937_64 random(1);
    for (int round = 0; round < 50'000; ++round) {
        // Seven digits that end in 5 lie at or next to a tie.
        const double tie =
            static_cast<double>(random() % 1'000'000 * 10 + 5) * std::pow(10, int(random() % 30) - 14);
        for (const double value : {tie, -std::nextafter(tie, 0), std::bit_cast<double>(random()),
                                   round * 0.125, round / 4096.0, 1e6 - round * 0.25}) {
            char expected[32];
            std::snprintf(expected, sizeof expected, "%g", value);
            ASSERT_EQ(written(write_short_real, value), expected);
        }
    }
}

TEST(Formatting, TextStaysText) {
    EXPECT_EQ(c_string("a\"\\\n\033[2J\x9b\xc2\x9b\xc3\xa9", true), R"("a\"\\\n\e[2J\x9b\xc2\x9bé")");
    EXPECT_EQ(json_string("\x01\xff\"\xc2\x9b\xc3\xa9"), R"("\u0001\ufffd\"\u009bé")");
    EXPECT_EQ(csv_string("=1,\"2\""), R"("'=1,""2""")");
}

}  // namespace
}  // namespace furrow::io
