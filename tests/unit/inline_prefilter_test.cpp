#include "runtime/inline_prefilter.hpp"

#include <gtest/gtest.h>

#include <random>

namespace furrow::runtime {
namespace {

constexpr uint32_t field_count = 6;
using Numbers = std::array<uint64_t, field_count>;

bool probe_rejects(const std::vector<PrefilterTest>& tests, const Numbers& numbers) {
    furrow_prefilter published{};
    InlinePrefilter::withdraw(published);
    InlinePrefilter(tests).publish(published, false);
    furrow_prefiltered_route route{{}, &published};
    const furrow_event event{FURROW_STATE_PREFILTERED, &route, nullptr};
    const furrow_field type{nullptr, FURROW_SHAPE_NUMBER, 8, 0, 0, nullptr};
    int way = 0;
    FURROW_PREFILTER(&event, way,
                     for (const uint64_t number
                          : numbers) FURROW_TEST(type, (furrow_value{number, 0})););
    return way == FURROW_STATE_OFF;
}

bool tests_reject(const std::vector<PrefilterTest>& tests, const Numbers& numbers) {
    size_t next = 0;
    while (next < tests.size()) {
        const PrefilterTest& test = tests[next];
        next = numbers[test.field] - test.low <= test.width ? test.inside : test.outside;
    }
    return next == tests.size();
}

TEST(InlinePrefilter, RejectsOnlyWhatTheFiltersWould) {
    std::mt19937_64 random(1);
    const auto near_zero = [&] { return random() % 9 - 4; };
    size_t rejected = 0;
    for (int round = 0; round < 400; ++round) {
        std::vector<PrefilterTest> tests(1 + random() % 8);
        for (size_t number = 0; number < tests.size(); ++number) {
            const auto successor = [&] {
                return random() % 4 == 0
                           ? PrefilterTest::undecided
                           : static_cast<uint8_t>(number + 1 + random() % (tests.size() - number));
            };
            tests[number] = {
                near_zero(), near_zero(), static_cast<uint32_t>(random() % (1 + round % field_count)),
                false,       successor(), successor()};
        }
        for (int event = 0; event < 20; ++event) {
            Numbers numbers{};
            for (uint64_t& number : numbers) number = near_zero();
            if (!probe_rejects(tests, numbers)) continue;
            ++rejected;
            ASSERT_TRUE(tests_reject(tests, numbers)) << round;
        }
    }
    EXPECT_GT(rejected, 2000U);
}

TEST(InlinePrefilter, JoinsTheTestsOfOneField) {
    constexpr uint8_t pass = PrefilterTest::undecided;
    // x >= 10 && x <= 20; x == 10 || x == 20 || y == 7
    const std::vector<PrefilterTest> between{{10, INT64_MAX - 10, 1, false, 1, 2},
                                             {21, INT64_MAX - 21, 1, false, 2, pass}};
    const std::vector<PrefilterTest> any{
        {10, 0, 1, false, pass, 1}, {20, 0, 1, false, pass, 2}, {7, 0, 0, false, pass, 3}};
    for (uint64_t x = 0; x < 30; ++x) {
        EXPECT_EQ(probe_rejects(between, {0, x}), x < 10 || x > 20);
        EXPECT_EQ(probe_rejects(any, {0, x}), x < 10 || x > 20);
        EXPECT_FALSE(probe_rejects(any, {7, x}));
    }
}

}  // namespace
}  // namespace furrow::runtime
