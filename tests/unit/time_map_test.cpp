#include "collector/drain/time_map.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace furrow::collector {
namespace {

uint64_t convert(const TimeMap& map, uint64_t reading) {
    const TimeSegment segment = map.segment_for(reading);
    RC_ASSERT(segment.covers(reading));
    return segment.convert(reading);
}

RC_GTEST_PROP(TimeMap, GoesThroughItsPairsAndNeverBackwards,
              (const std::vector<std::pair<uint32_t, uint32_t>>& steps)) {
    TimeMap map(shm::Clock::counter);
    std::vector<TimePair> pairs{{uint64_t{1} << 50U, 1'000'000}};
    // A counter of 20 MHz to 5 GHz, under a clock whose rate is corrected by up to 5%.
    const uint64_t pace = *rc::gen::inRange(1, 251);
    for (const auto& [counts, correction] : steps) {
        const uint64_t run = 100 + uint64_t{counts};
        pairs.push_back({pairs.back().counter + run,
                         pairs.back().nanoseconds + run * pace * (100 + correction % 6) / 500});
    }
    for (const TimePair pair : pairs) map.add(pair);
    for (const TimePair pair : pairs) {
        RC_ASSERT(convert(map, pair.counter) == pair.nanoseconds);
        RC_ASSERT(convert(map, pair.counter - 1) <= pair.nanoseconds);
        RC_ASSERT(convert(map, pair.counter + 1) >= pair.nanoseconds);
    }
}

TEST(TimeMap, StaysSmallAndTrueForWeeks) {
    // A clock whose rate is corrected by 10 parts in a million, once.
    const auto truth = [](uint64_t second) {
        return second * 1'000'000'000 + std::min<uint64_t>(second, 5000) * 10'000;
    };
    TimeMap map(shm::Clock::counter);
    for (uint64_t second = 1; second < 1'000'000; ++second) map.add({second * 3'000'000'000, truth(second)});
    EXPECT_LE(map.size(), TimeMap::max_pairs);
    for (const uint64_t second : {2, 4999, 5001, 400'000, 999'998})
        EXPECT_NEAR(convert(map, second * 3'000'000'000), truth(second), 1000) << second;
}

constexpr uint64_t counts_per_second = 3'000'000'000;

/// Samples each second from 100 to 110, and then after a suspend within the next second, up to 120.
TimeMap across_suspend(uint64_t counter_at_111) {
    TimeMap map(shm::Clock::counter);
    for (uint64_t second = 100; second <= 120; ++second) {
        const uint64_t counter =
            second <= 110 ? second * counts_per_second : counter_at_111 + (second - 111) * counts_per_second;
        map.add({counter, second * 1'000'000'000});
    }
    return map;
}

RC_GTEST_PROP(TimeMap, KeepsTheTimesOnBothSidesOfASuspend, ()) {
    const uint64_t asleep = *rc::gen::inRange<uint64_t>(2, 1'000'000) * counts_per_second;
    const uint64_t time = *rc::gen::inRange<uint64_t>(110'000'000'000, 111'000'000'000);
    const TimeMap map = across_suspend(111 * counts_per_second + asleep);
    for (const uint64_t reading : {time * 3, time * 3 + asleep})
        RC_ASSERT(convert(map, reading) + 10 - time <= uint64_t{20});
    RC_ASSERT(map.restarts() == uint64_t{0});
}

TEST(TimeMap, TellsTheReadingsOfARestartedCounterByTheirLatestTime) {
    // It has come round to the readings of seconds 101 to 110 again.
    const TimeMap map = across_suspend(101 * counts_per_second);
    const uint64_t reading = 105 * counts_per_second;
    EXPECT_EQ(map.restarts(), 1U);
    EXPECT_NEAR(map.segment_for(reading).convert(reading), 115e9, 10);
    EXPECT_NEAR(map.segment_for(reading, 111'000'000'000).convert(reading), 105e9, 10);
    EXPECT_NEAR(convert(across_suspend(counts_per_second), reading), 105e9, 10);
}

TEST(TimeMap, RefusesAReadingFromTheFuture) {
    TimeMap map(shm::Clock::counter);
    map.add({1000, 1000});
    map.add({3000, 2000});
    constexpr uint64_t later = uint64_t{1} << 40U;
    EXPECT_FALSE(map.segment_for(later).covers(later));
    map.extrapolate();
    EXPECT_EQ(convert(map, 3000 + later), 2000 + later / 2);
}

}  // namespace
}  // namespace furrow::collector
