#pragma once

#include "analysis/walk.hpp"
#include "export/page/series.hpp"
#include "export/page/slices.hpp"

namespace furrow::exports::page {

/// In nanoseconds from the trace's start; both ends are included.
struct Stretch {
    uint64_t begin = 0;
    uint64_t end = UINT64_MAX;
};

struct Loss {
    Stretch stretch;
    /// Zero if it is not known.
    uint64_t events = 0;
};

/// What the page shows over time. A slice's name is a range's name, a code, a lock, a stack or an event
/// class's number.
struct History {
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

/// Gathers a History, in bounded memory, from a walk that looks ahead.
class Recorder final : public analysis::Observer {
public:
    /// What is outside `stretch` is left out.
    Recorder(const analysis::Walk& walk, Stretch stretch) : origin_(walk.span().begin), stretch_(stretch) {}

    History& history() { return history_; }

    analysis::Topics topics() const override { return {true, true, true, true, true}; }
    void call_began(const analysis::Thread& thread, const analysis::Call& call) override;
    void call_ended(const analysis::Thread& thread, const analysis::Call& call, int64_t end) override;
    void range_began(const analysis::Range& range, const ctf::Event& event) override;
    void range_ended(const analysis::Range& range, int64_t end, const ctf::Event* event) override;
    void lock_waited(const analysis::LockSpan& wait, analysis::WaitOutcome outcome) override;
    void lock_held(const analysis::LockSpan& hold, bool is_finished) override;
    void block_allocated(const analysis::Thread& thread, const analysis::Block& block, int64_t time,
                         uint64_t live_bytes) override;
    void block_freed(const analysis::Thread& thread, const analysis::Block& block, int64_t time,
                     uint64_t live_bytes) override;
    void instant(const analysis::Thread& thread, const ctf::Event& event, int64_t time) override;
    void counter_changed(const analysis::Thread& thread, const ctf::Event& event, int64_t time,
                         double value) override;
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

    uint64_t since_start(int64_t time) const { return analysis::elapsed(origin_, time); }
    void add_slice(const analysis::Thread& thread, TrackKind kind, size_t depth, int64_t begin, int64_t end,
                   uint32_t name);
    void add_sample(Series& series, int64_t time, double value);
    void add_heap_samples(const analysis::Thread& thread, uint32_t owner, int64_t time, uint64_t live_bytes);

    int64_t origin_;
    Stretch stretch_;
    History history_;
    std::vector<ThreadState> threads_;
    /// By the id of each open range.
    analysis::WordMap<uint64_t, unsigned> rows_;
    /// By event class and process.
    analysis::WordMap<analysis::WordPair, Series*> counters_;
    size_t series_count_ = 0;
    /// How many samples each series may have.
    size_t share_ = 0;
    /// Losses that are no further apart become one.
    uint64_t loss_gap_ = 0;
};

}  // namespace furrow::exports::page
