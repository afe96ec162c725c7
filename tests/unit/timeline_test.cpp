#include <gtest/gtest.h>

#include "analysis/timeline/nesting.hpp"
#include "support/scripted_trace.hpp"

namespace furrow::analysis {
namespace {

using furrow::testing::ScriptedTrace;
using Lines = std::vector<std::string>;

/// Reads a trace as an export does, and notes each slice at its end. A slice that does not nest gets a `~`.
class TimelineLog final : public Timeline {
public:
    explicit TimelineLog(ScriptedTrace& trace) : Timeline(trace.open()) {
        pass().look_ahead(&survey_);
        pass().run({this});
    }

    Lines lines;

private:
    void slice_began(const Slice&, const ctf::Event*) override {}
    void slice_ended(const Slice& slice, int64_t end, const ctf::Event* event) override {
        slice_completed(slice, end, event);
        if (!survey_.nests(slice)) lines.back() += " ~";
    }
    void slice_completed(const Slice& slice, int64_t end, const ctf::Event*) override {
        lines.push_back(fmt::format("{} {}-{}{}", label_of(slice.kind, slice.name).text, slice.begin, end,
                                    slice.is_unfinished ? " unfinished" : ""));
    }
    void heap_changed(const HeapSample& sample) override {
        lines.push_back(
            fmt::format("heap {}, thread {}: {}", sample.process_bytes, sample.thread, sample.thread_bytes));
    }
    void memory_changed(const Process&, MemoryKind, int64_t, uint64_t) override {}
    void counter_sampled(const Process&, const ctf::Event& event, int64_t, CounterValue value) override {
        lines.push_back(
            std::visit([&](auto number) { return fmt::format("{} = {}", event.name(), number); }, value));
    }

    NestingSurvey survey_;
};

TEST(Timeline, NamesLocksInstantsAndCounters) {
    ScriptedTrace trace;
    trace.on(1).mutex(1, "lock_req", 0xA);
    trace.on(1).mutex(2, "lock_acq", 0xA);
    trace.on(2).mutex(3, "lock_req", 0xA);
    trace.add(4, "mill:tick");
    trace.add(5, "mill:depth", {{"value", (uint64_t{1} << 53U) + 1}});
    EXPECT_EQ(TimelineLog(trace).lines,
              (Lines{"wait for mutex 0xa 1-2", "mill:tick 4-4", "mill:depth = 9007199254740993",
                     "wait for mutex 0xa 3-5 unfinished", "hold mutex 0xa 2-5 unfinished"}));
}

TEST(Timeline, ABlockCountsForTheThreadThatAllocatedIt) {
    ScriptedTrace trace;
    trace.on(1).allocate(1, 0x10, 5);
    trace.on(2).allocate(2, 0x20, 70);
    trace.on(2).release(3, 0x10);
    EXPECT_EQ(TimelineLog(trace).lines, (Lines{"allocation 1-1", "heap 5, thread 0: 5", "allocation 2-2",
                                               "heap 75, thread 1: 70", "heap 70, thread 0: 0"}));
}

TEST(Timeline, OneRangeThatOutlastsItsCallMovesAllOfItsName) {
    ScriptedTrace trace;
    trace.enter(0, 1);
    trace.add(1, "a:inner_begin");
    trace.add(2, "a:inner_end");
    trace.add(3, "a:long_begin");
    trace.add(4, "a:long_end");
    trace.add(5, "a:long_begin");
    trace.leave(6, 1);
    trace.add(7, "a:long_end");
    EXPECT_EQ(TimelineLog(trace).lines, (Lines{"a:inner 1-2", "a:long 3-4 ~", "0x1 0-6", "a:long 5-7 ~"}));
}

TEST(Timeline, RangesNestWithACallThatBeganBeforeTheTrace) {
    ScriptedTrace trace;
    trace.add(1, "a:around_begin");
    trace.add(2, "a:early_begin");
    trace.enter(3, 2);
    trace.leave(4, 2);
    trace.add(5, "a:early_end");
    trace.add(6, "a:inner_begin");
    trace.add(7, "a:inner_end");
    trace.add(8, "a:late_begin");
    trace.leave(9, 1);
    trace.add(10, "a:late_end");
    trace.add(11, "a:around_end");
    EXPECT_EQ(TimelineLog(trace).lines, (Lines{"0x2 3-4", "a:early 2-5 ~", "a:inner 6-7", "0x1 1-9",
                                               "a:late 8-10 ~", "a:around 1-11"}));
}

}  // namespace
}  // namespace furrow::analysis
