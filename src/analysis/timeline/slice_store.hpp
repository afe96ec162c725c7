#pragma once

#include "analysis/timeline/particulars.hpp"
#include "analysis/timeline/timeline.hpp"

namespace furrow::analysis {

/// One call, range, wait or event; or a run of short ones. Times count from the trace's start.
struct StoredSlice {
    uint64_t begin = 0;
    uint64_t end = 0;
    /// The sum of the durations of the merged slices.
    uint64_t busy = 0;
    uint64_t count = 1;
    /// By how much `name` leads in a majority vote, in which each member has its time.
    uint64_t lead = 0;
    /// As in Slice.
    uint32_t name = 0;
    bool is_mixed = false;
    /// Of a single block.
    bool is_leaked = false;
    /// Of blocks.
    uint64_t bytes = 0;
    /// Null for a call, a block and a run, and if there was no memory for them.
    SharedParticulars particulars = {};
};

/// In the order of time, and none overlaps the next.
using SliceRow = std::vector<StoredSlice>;

struct ThreadSlices {
    /// By TrackKind, then by depth.
    std::array<std::vector<SliceRow>, track_kind_count> tracks;
    bool is_left_out = false;
};

/// A timeline of bounded size. Whenever it is full, its resolution doubles, and neighbours under one parent
/// that fit into that time together become a run. So what is long, or stands alone, stays exact.
class SliceStore {
public:
    struct Limits {
        size_t slices = 500'000;
        /// Of calls.
        size_t depth = 64;
        size_t threads = 2'000;
        /// Must be well below `slices`, since a row cannot have less than one.
        size_t rows = 30'000;
        /// The first threads are kept whatever they do: they may be in a long call that has yet to end.
        size_t first_threads = 32;
        /// In bytes.
        size_t particulars = 32 << 20;
    };

    explicit SliceStore(const Limits& limits) : limits_(limits) {}

    /// A row's slices must come in the order of time, and a parent after its children. `thread` is an index.
    void add(uint32_t thread, TrackKind kind, size_t depth, uint64_t begin, uint64_t end, uint32_t name,
             uint64_t bytes = 0, SharedParticulars particulars = {});
    /// Whether such a slice would most likely become part of a run, so that its particulars are not worth
    /// making.
    bool would_merge(uint32_t thread, TrackKind kind, size_t depth, uint64_t end) const;
    /// Marks the block's own slice, if it has one.
    void mark_leaked(uint32_t thread, uint64_t time, uint32_t name, uint64_t bytes);
    /// The slices that have particulars, those that a reader most likely clicks first. The names take turns,
    /// so a rare one is not crowded out; each offers its longest slices, or its most isolated events.
    std::vector<StoredSlice*> by_interest();
    /// Brings it within its limits, which add() exceeds twice over to save work.
    void enforce_limits();
    /// Doubles the resolution. Returns false if nothing more can be merged.
    bool coarsen();

    /// By thread index.
    const std::vector<ThreadSlices>& threads() const { return threads_; }
    /// In nanoseconds; 0 if all is exact.
    uint64_t resolution() const { return resolution_; }
    size_t threads_left_out() const { return threads_left_out_; }
    uint64_t too_deep() const { return too_deep_; }
    const Limits& limits() const { return limits_; }

private:
    bool add_row(uint32_t thread, TrackKind kind, size_t depth);
    void merge();
    void leave_out_threads();
    void shed_particulars();

    Limits limits_;
    std::vector<ThreadSlices> threads_;
    /// The threads that have rows.
    std::vector<uint32_t> kept_;
    size_t slice_count_ = 0;
    size_t row_count_ = 0;
    /// At least the bytes that the particulars take.
    size_t particulars_size_ = 0;
    uint64_t resolution_ = 0;
    size_t threads_left_out_ = 0;
    uint64_t too_deep_ = 0;
};

}  // namespace furrow::analysis
