#pragma once

#include "analysis/timeline/field_text.hpp"
#include "analysis/timeline/lock_holders.hpp"
#include "analysis/timeline/ros_callbacks.hpp"
#include "analysis/timeline/series.hpp"
#include "analysis/timeline/slice_store.hpp"
#include "analysis/timeline/slowest_ranges.hpp"

namespace furrow::analysis {

/// In nanoseconds from the trace's start; both ends are included.
struct Interval {
    uint64_t begin = 0;
    uint64_t end = UINT64_MAX;
};

struct Loss {
    Interval interval;
    /// Zero if it is not known.
    uint64_t events = 0;
};

/// A timeline that is reduced to a bounded size, for the page.
struct Overview {
    /// A range that is a call of a ROS 2 callback has this, plus the callback's index, as its name.
    static constexpr uint32_t first_callback_name = 1U << 31U;

    SliceStore slices{{}};
    SlowestRanges slowest;
    RosCallbacks ros;
    /// By thread: the class of its first ordinary event, which says in which contexts it has its ids.
    std::vector<const ctf::EventLayout*> first_classes;

    /// Ranges and holds that found no free row.
    uint64_t crowded_out = 0;
    /// Live bytes, by process and by the thread that allocated them.
    std::vector<Series> process_heaps;
    std::vector<Series> thread_heaps;
    /// By MemoryKind, then by process.
    std::array<std::vector<Series>, 2> process_memories;
    /// By name and process.
    std::map<std::string, std::map<uint32_t, Series>> counters;
    std::vector<Loss> losses;
};

class OverviewBuilder final : public Timeline {
public:
    /// Leaves out what is outside `interval`.
    OverviewBuilder(Pass& pass, Interval interval)
        : Timeline(pass), origin_(pass.span().begin), interval_(interval) {}

    Overview& overview() { return overview_; }
    /// Called once, after the pass.
    void finish();

private:
    void event_met(const Thread& thread, const ctf::Event& event, int64_t time) override;
    void slice_began(const Slice& slice, const ctf::Event* event) override;
    void slice_ended(const Slice& slice, int64_t end, const ctf::Event* event) override;
    void slice_completed(const Slice& slice, int64_t end, const ctf::Event* event) override;
    void heap_changed(const HeapSample& sample) override;
    void memory_changed(const Process& process, MemoryKind kind, int64_t time, uint64_t bytes) override;
    void range_was_open(const Range& range, int64_t end, const ctf::Event& event) override;
    void counter_sampled(const Process& process, const ctf::Event& event, int64_t time,
                         CounterValue value) override;
    void events_lost(const ctf::Notice& loss) override;

    /// Each open range has a row to itself, so ranges need not nest.
    struct Rows {
        /// A bit for each row.
        std::array<uint64_t, 4> taken = {};

        /// The topmost free one.
        std::optional<unsigned> take();
        void give_back(unsigned row) { taken[row / 64] &= ~(uint64_t{1} << row % 64); }
    };
    struct OpenRange {
        /// As in StoredSlice.
        uint32_t name = 0;
        std::optional<unsigned> row = {};
        FieldTexts fields = {};
    };
    struct ThreadState {
        size_t depth = 0;
        /// For TrackKind::tasks and TrackKind::ranges.
        std::array<Rows, 2> rows = {};
        /// When the latest hold on each row ended.
        std::array<uint64_t, 4> held_until = {};
    };

    uint64_t since_start(int64_t time) const { return elapsed(origin_, time); }
    bool is_in_interval(const Slice& slice, int64_t end) const;
    bool needs_particulars(const Slice& slice, size_t row, int64_t end) const;
    void add_slice(const Slice& slice, size_t row, int64_t end, SharedParticulars particulars = {});
    void add_wait(const Slice& wait, int64_t end);
    void add_hold(const Slice& hold, int64_t end);
    SharedParticulars share(const Slice& slice, Particulars particulars);
    void add_sample(Series& series, int64_t time, double value);

    int64_t origin_;
    Interval interval_;
    Overview overview_;
    std::vector<ThreadState> threads_;
    /// That of the latest event.
    const Thread* current_ = nullptr;
    /// By id.
    WordMap<uint64_t, OpenRange> open_ranges_;
    FieldFormatter formatter_;
    LockHolders holders_;
    /// The latest particulars of a few names. Many events have the same fields each time, or none.
    std::array<SharedParticulars, 256> recent_;
    /// By event class and process.
    WordMap<WordPair, Series*> counters_;
    size_t series_count_ = 0;
    /// How many samples each series may have.
    size_t share_ = 0;
    /// Losses that are no further apart become one.
    uint64_t loss_gap_ = 0;
};

}  // namespace furrow::analysis
