#pragma once

#include "analysis/timeline/series.hpp"
#include "analysis/timeline/slice_store.hpp"
#include "analysis/trackers/pass.hpp"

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

/// What the page shows over time. A slice's name is a range's name, a code, a lock, a stack or an event
/// class's number.
struct Overview {
    SliceStore slices{{}};
    /// By event class.
    std::vector<const std::string*> event_names;
    /// Ranges and holds that found no free row.
    uint64_t crowded_out = 0;
    /// Live bytes, by process and by the thread that allocated them.
    std::vector<Series> process_heaps;
    std::vector<Series> thread_heaps;
    /// By name and process.
    std::map<std::string, std::map<uint32_t, Series>> counters;
    std::vector<Loss> losses;
};

/// Gathers a Overview, in bounded memory, from a walk that looks ahead.
class OverviewBuilder final : public Observer {
public:
    /// What is outside `stretch` is left out.
    OverviewBuilder(const Pass& pass, Interval interval) : origin_(pass.span().begin), interval_(interval) {}

    Overview& overview() { return overview_; }

    Topics topics() const override { return {true, true, true, true, true}; }
    void call_began(const Thread& thread, const Call& call) override;
    void call_ended(const Thread& thread, const Call& call, int64_t end) override;
    void range_began(const Range& range, const ctf::Event& event) override;
    void range_ended(const Range& range, int64_t end, const ctf::Event* event) override;
    void lock_waited(const LockSpan& wait, WaitOutcome outcome) override;
    void lock_held(const LockSpan& hold, bool is_finished) override;
    void block_allocated(const Thread& thread, const Block& block, int64_t time,
                         uint64_t live_bytes) override;
    void block_freed(const Thread& thread, const Block& block, int64_t time, uint64_t live_bytes) override;
    void instant(const Thread& thread, const ctf::Event& event, int64_t time) override;
    void counter_changed(const Thread& thread, const ctf::Event& event, int64_t time, double value) override;
    void events_lost(const ctf::Notice& loss) override;

private:
    struct ThreadState {
        size_t depth = 0;
        /// A bit for each row that an open range has, by Range::crosses_threads.
        std::array<uint64_t, 2> taken_rows = {};
        /// When the latest hold on each row ended.
        std::array<uint64_t, 4> held_until = {};
        uint64_t live_bytes = 0;
    };

    uint64_t since_start(int64_t time) const { return elapsed(origin_, time); }
    void add_slice(const Thread& thread, TrackKind kind, size_t depth, int64_t begin, int64_t end,
                   uint32_t name);
    void add_sample(Series& series, int64_t time, double value);
    void add_heap_samples(const Thread& thread, uint32_t owner, int64_t time, uint64_t live_bytes);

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
