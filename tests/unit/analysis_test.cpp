#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/model/distribution.hpp"
#include "analysis/trackers/batch_queue.hpp"
#include "analysis/trackers/block_table.hpp"
#include "symbols/names.hpp"

namespace furrow::analysis {
namespace {

RC_GTEST_PROP(Distribution, QuantilesAreWithinOnePercentHoweverItIsPutTogether,
              (const std::vector<uint64_t>& values)) {
    RC_PRE(!values.empty());
    const size_t copies = *rc::gen::inRange<size_t>(1, 80);
    std::array<Distribution, 2> parts;
    std::vector<uint64_t> all;
    for (size_t index = 0; index < values.size() * copies; ++index)
        parts[index % 3 == 0 ? 0 : 1].add(all.emplace_back(values[index % values.size()] >> index % 64));
    parts[0].add(parts[1]);
    std::ranges::sort(all);
    for (const unsigned thousandths : {1U, 500U, 990U, 1000U}) {
        const uint64_t exact = all[(all.size() * thousandths + 999) / 1000 - 1];
        const uint64_t found = parts[0].quantile(thousandths);
        RC_ASSERT(std::max(exact, found) - std::min(exact, found) <= (all.size() <= 1024 ? 0 : exact / 100));
    }
    for (const Distribution::Bar& bar : parts[0].histogram(2))
        RC_ASSERT(bar.count ==
                  uint64_t(std::ranges::upper_bound(all, bar.max) - std::ranges::lower_bound(all, bar.min)));
}

RC_GTEST_PROP(BlockTable, HoldsWhatAMapWould, (const std::vector<uint8_t>& keys)) {
    BlockTable table;
    std::map<uint64_t, uint64_t> model;
    uint64_t size = 0;
    for (const uint8_t key : keys) {
        const uint64_t pointer = 16 + key % 32 * 16;
        if (BlockTable::Entry& entry = table.find(pointer); entry.pointer == 0) {
            RC_ASSERT(model.emplace(pointer, ++size).second);
            table.fill(entry, pointer, {size});
        } else {
            RC_ASSERT(model.erase(pointer) == 1U);
            table.erase(entry);
        }
        for (const auto& block : model) RC_ASSERT(table.find(block.first).block.size == block.second);
    }
}

TEST(BatchQueue, KeepsTheOrderAndPassesOnAFailure) {
    constexpr int64_t count = 100'000;
    int64_t next = 0;
    BatchQueue queue([&](std::span<const std::byte> batch) {
        for (size_t at = 0; at < batch.size(); at += sizeof next, ++next) {
            if (std::memcmp(&batch[at], &next, sizeof next) != 0) throw std::runtime_error("out of order");
        }
    });
    const auto add = [&](int64_t time) { std::memcpy(queue.add(sizeof time), &time, sizeof time); };
    for (int64_t time = 0; time < count; ++time) {
        add(time);
        if (time % 30'001 != 0) continue;
        queue.drain();
        ASSERT_EQ(next, time + 1);
    }
    const auto go_wrong = [&] {
        for (int64_t time = 0; time < count; ++time) add(0);
        queue.drain();
    };
    EXPECT_THROW(go_wrong(), std::runtime_error);
}

TEST(Names, TellTheUsersCodeFromTheLibrarys) {
    using symbols::Author;
    EXPECT_EQ(symbols::demangle("_ZN4shop5stockEi.constprop.0.cold"), "shop::stock(int)");
    EXPECT_EQ(symbols::demangle("f@@GLIBC_2.2"), "f");
    EXPECT_EQ(symbols::author_of({.function = "int* std::copy<int*>(int*)"}), Author::runtime);
    EXPECT_EQ(symbols::author_of({.function = "std::vector<int, A<int> > shop::list<int>()"}), Author::user);
    EXPECT_EQ(symbols::author_of({.function = "deflate", .binary = "/usr/lib/libz.so.1"}), Author::system);
}

}  // namespace
}  // namespace furrow::analysis
