#pragma once

#include "analysis/profiles/profile.hpp"
#include "analysis/profiles/stack_groups.hpp"

namespace furrow::analysis {

/// The part of the memory report that malloc() does not account for.
struct OutsideHeap {
    /// Of all processes that run at one time.
    struct Level {
        uint64_t peak_bytes = 0;
        int64_t peak_time = 0;
        Gauge bytes;

        void set(uint64_t value, int64_t time, uint32_t step);
    };

    /// Without shared memory. A page that several processes have counts for each.
    Level resident;
    bool has_samples = false;
    /// Whether each process that has much of it was sampled at its end, and has so told of its peak.
    bool is_resident_exact = true;
    Level mapped;
    /// Largest first. `bytes` is the most that the stack had mapped at once, and `blocks` how often it added
    /// some.
    std::vector<StackGroup> mappers;
};

Schema<OutsideHeap> outside_heap_schema(const Schema<StackGroup>& groups);

/// Sums that part up.
class OutsideHeapProfile {
public:
    explicit OutsideHeapProfile(Pass& pass) : pass_(pass), steps_(pass.span()) {}

    void change_mapping(StackNumber stack, int64_t bytes, int64_t time);
    void take_sample(const Process& process, uint64_t bytes, uint64_t peak_bytes, int64_t time);
    void note_end(const Process& process, int64_t time);

    OutsideHeap finish();

private:
    struct Mapper {
        uint64_t bytes = 0;
        uint64_t peak_bytes = 0;
        uint64_t additions = 0;
        /// What it had at the latest of `peaks_seen` peaks.
        uint64_t bytes_at_peak = 0;
        uint64_t peaks_seen = 0;
    };
    struct Sample {
        uint64_t bytes = 0;
        uint64_t peak_bytes = 0;
        int64_t time = 0;
        bool is_last = false;
    };

    void remember_peak(Mapper& mapper) const;
    void set_resident(Sample& sample, uint64_t bytes, int64_t time);

    Pass& pass_;
    TimeSteps steps_;
    /// By stack.
    std::vector<Mapper> mappers_;
    /// The latest, by process.
    std::vector<Sample> samples_;
    /// How often the mapped memory has reached a new height.
    uint64_t peaks_ = 0;
    OutsideHeap result_;
};

}  // namespace furrow::analysis
