#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/timeline/series.hpp"
#include "analysis/timeline/slice_store.hpp"
#include "report/html/flame.hpp"

namespace furrow::report::html {
namespace {

using analysis::Sample, analysis::Series, analysis::StoredSlice, analysis::SliceRow, analysis::SliceStore,
    analysis::TrackKind;

struct Call {
    size_t depth;
    uint64_t begin;
    uint64_t end;
};

/// Adds a random call with all below it, the children first.
void add_call(std::mt19937& random, size_t depth, uint64_t& time, std::vector<Call>& calls) {
    const uint64_t begin = ++time;
    for (unsigned children = depth < 5 ? random() % 4 : 0; children > 0; --children)
        add_call(random, depth + 1, time, calls);
    time += 1 + (random() % 200 == 0 ? random() % 1'000'000 : random() % 100);
    calls.push_back({depth, begin, time});
}

const std::vector<SliceRow>& calls_of(const SliceStore& store, size_t thread) {
    return store.threads()[thread].tracks[static_cast<size_t>(TrackKind::calls)];
}

RC_GTEST_PROP(SliceStore, StaysSmallAndKeepsCountsNestingAndLongCalls, (uint32_t seed)) {
    std::mt19937 random(seed);
    std::vector<Call> calls;
    for (uint64_t time = 0; calls.size() < 2000;) add_call(random, 0, time, calls);
    SliceStore store({.slices = 200});
    for (const Call& call : calls) store.add(0, TrackKind::calls, call.depth, call.begin, call.end, 0);
    store.enforce_limits();

    const std::vector<SliceRow>& rows = calls_of(store, 0);
    size_t slices = 0;
    uint64_t count = 0;
    for (size_t depth = 0; depth < rows.size(); ++depth) {
        uint64_t latest = 0;
        for (const StoredSlice& slice : rows[depth]) {
            ++slices;
            count += slice.count;
            RC_ASSERT(slice.begin >= std::exchange(latest, slice.end));
            RC_ASSERT(slice.busy <= slice.end - slice.begin);
            const auto holds_it = [&](const StoredSlice& each) {
                return each.begin <= slice.begin && slice.end <= each.end;
            };
            if (depth > 0) RC_ASSERT(std::ranges::any_of(rows[depth - 1], holds_it));
        }
    }
    RC_ASSERT(slices <= 200U);
    RC_ASSERT(count == calls.size());
    for (const Call& call : calls) {
        if (call.end - call.begin <= store.resolution()) continue;
        RC_ASSERT(std::ranges::any_of(rows[call.depth], [&](const StoredSlice& slice) {
            return slice.begin == call.begin && slice.end == call.end && slice.count == 1;
        }));
    }
}

TEST(SliceStore, ARunIsNamedAfterWhatTakesMostOfItsTime) {
    SliceStore store({.slices = 1});
    for (uint64_t time = 0; time < 1000; time += 10) {
        store.add(0, TrackKind::calls, 0, time, time + 1, 1);
        store.add(0, TrackKind::calls, 0, time + 1, time + 2, 2);
        store.add(0, TrackKind::calls, 0, time + 2, time + 10, 3);
    }
    store.enforce_limits();
    ASSERT_EQ(calls_of(store, 0)[0].size(), 1U);
    EXPECT_EQ(calls_of(store, 0)[0][0].name, 3U);
    EXPECT_TRUE(calls_of(store, 0)[0][0].is_mixed);
}

TEST(SliceStore, KeepsTheFirstThreadsAndTheBusiest) {
    SliceStore store({.depth = 2, .threads = 10, .first_threads = 2});
    for (uint32_t thread = 0; thread < 1000; ++thread)
        store.add(thread, TrackKind::calls, 0, 0, thread == 500 ? 1'000'000 : thread, 0);
    store.add(0, TrackKind::calls, 2, 0, 0, 0);
    store.enforce_limits();
    EXPECT_EQ(store.threads_left_out(), 990U);
    EXPECT_EQ(store.too_deep(), 1U);
    for (const size_t thread : {0, 1, 500, 999}) EXPECT_EQ(calls_of(store, thread).size(), 1U) << thread;
}

TEST(SliceStore, KeepsTheParticularsOfTheLongestAndOfRareNames) {
    const auto particulars = [] { return std::make_shared<analysis::Particulars>(); };
    SliceStore store({.particulars = 20 * particulars()->memory_size()});
    for (uint64_t number = 0; number < 1000; ++number) {
        const uint64_t length = number == 100 ? 90 : number == 500 ? 1 : 10;
        store.add(0, TrackKind::ranges, 0, 100 * number, 100 * number + length, number == 500 ? 2 : 1, 0,
                  particulars());
    }
    const std::vector<StoredSlice*> kept = store.by_interest();
    ASSERT_GE(kept.size(), 20U);
    EXPECT_LE(kept.size(), 40U);
    EXPECT_EQ(kept[0]->begin, 10'000U);
    EXPECT_EQ(kept[1]->name, 2U);
}

RC_GTEST_PROP(Series, KeepsRealSamplesWithTheExtremesAndTheLast, (uint32_t seed)) {
    std::mt19937 random(seed);
    std::vector<Sample> all = {{0, 0}};
    while (all.size() < 2000)
        all.push_back({all.back().time + random() % 1000, all.back().value + random() % 100 - 49.5});
    Series series;
    for (const Sample& sample : all) series.add(sample, 50);
    series.thin(50);

    const std::vector<Sample>& kept = series.samples();
    RC_ASSERT(kept.size() <= 50U);
    RC_ASSERT(kept.back() == all.back());
    RC_ASSERT(std::ranges::max(kept, {}, &Sample::value).value ==
              std::ranges::max(all, {}, &Sample::value).value);
    RC_ASSERT(std::ranges::min(kept, {}, &Sample::value).value ==
              std::ranges::min(all, {}, &Sample::value).value);
    auto next = all.begin();
    for (const Sample& sample : kept) RC_ASSERT((next = std::find(next, all.end(), sample)) != all.end());
}

TEST(Labels, AreRationedSharedAndSafeInAScript) {
    Labels labels;
    labels.allow(100);
    EXPECT_EQ(labels.add("</script>\xff", "a.c", 3), 1U);
    EXPECT_EQ(labels.add(std::string(100, 'x')), Labels::other);
    EXPECT_EQ(labels.add("</script>\xff", "a.c", 3), 1U);
    EXPECT_EQ(labels.json(), R"json([["(other names)"],["\u003c/script>\\xff",0,3]])json");
    EXPECT_EQ(script_string("aéb", 2), "\"aé…\"");
}

TEST(Flame, PutsTheLargestFirstAndSumsWhatIsTooDeep) {
    Labels labels;
    labels.allow(100);
    analysis::CallTree tree;
    const auto label_of = [&](uint32_t node) { return 10 + tree[node].key; };
    const auto flame = [&] {
        io::JsonWriter json({});
        write_flame(json, "Time", "ns", tree, labels, label_of);
        return std::string(json.text());
    };
    const uint32_t first = tree.child(tree.root(), 1);
    tree[first].weight = 1;
    const uint32_t second = tree.child(tree.root(), 2);
    tree[second].weight = 7;
    const uint32_t inner = tree.child(first, 3);
    tree[inner].weight = 2;
    tree.child(first, 4);
    tree.accumulate_weights();
    EXPECT_EQ(flame(), R"({"title":"Time","unit":"ns","total":10,"nodes":[0,12,7,0,11,3,1,13,2]})");

    tree = {};
    uint32_t node = tree.root();
    for (uint32_t depth = 1; depth <= 100'000; ++depth) node = tree.child(node, depth);
    tree[node].weight = 5;
    tree.accumulate_weights();
    EXPECT_TRUE(flame().ends_with("299,310,5,300,1,5]}"));
}

TEST(Flame, KeepsAFrameOfEachNameHoweverSmall) {
    Labels labels;
    labels.allow(100);
    analysis::CallTree tree;
    // Each of these nodes is heavier than the last one, and together they are more than a page holds.
    for (uint32_t outer = 0; outer < 100; ++outer) {
        for (uint32_t inner = 0; inner < 100; ++inner)
            tree[tree.child(tree.child(tree.root(), outer), inner)].weight = 5;
    }
    tree[tree.child(tree.child(tree.root(), 7), 777)].weight = 1;
    tree.accumulate_weights();
    io::JsonWriter json({});
    write_flame(json, "Time", "ns", tree, labels, [&](uint32_t node) { return 10 + tree[node].key; });
    EXPECT_NE(json.text().find(",1,787,1,"), std::string_view::npos);
    EXPECT_NE(json.text().find(R"("is_partial":true)"), std::string_view::npos);
}

}  // namespace
}  // namespace furrow::report::html
