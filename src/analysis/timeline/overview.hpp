#pragma once

#include "analysis/timeline/series.hpp"
#include "analysis/timeline/slice_store.hpp"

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
    SliceStore slices{{}};

    /// Ranges and holds that found no free row.
    uint64_t crowded_out = 0;
    /// Live bytes, by process and by the thread that allocated them.
    std::vector<Series> process_heaps;
    std::vector<Series> thread_heaps;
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

private:
    void slice_began(const Slice& slice, const ctf::Event* event) override;
    void slice_ended(const Slice& slice, int64_t end, const ctf::Event* event) override;
    void slice_completed(const Slice& slice, int64_t end, const ctf::Event* event) override;
    void heap_changed(const HeapSample& sample) override;
    void counter_sampled(const Process& process, const ctf::Event& event, int64_t time,
                         CounterValue value) override;
    void events_lost(const ctf::Notice& loss) override;

    struct ThreadState {
        size_t depth = 0;
        /// A bit for each row that an open range has, for TrackKind::tasks and TrackKind::ranges.
        std::array<uint64_t, 2> taken_rows = {};
        /// When the latest hold on each row ended.
        std::array<uint64_t, 4> held_until = {};
    };

    uint64_t since_start(int64_t time) const { return elapsed(origin_, time); }
    void add_slice(const Slice& slice, size_t row, int64_t end);
    void add_sample(Series& series, int64_t time, double value);

    int64_t origin_;
    Interval interval_;
    Overview overview_;
    std::vector<ThreadState> threads_;
    /// By the id of each open range.
    WordMap<uint64_t, unsigned> rows_;
    /// By event class and process.
    WordMap<WordPair, Series*> counters_;
    size_t series_count_ = 0;
    /// How many samples each series may have.
    size_t share_ = 0;
    /// Losses that are no further apart become one.
    uint64_t loss_gap_ = 0;
};

}  // namespace furrow::analysis
