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

    /// Anonymous memory only. A page that a forked child still shares counts for both.
    Level resident;
    bool has_samples = false;
    /// What files and shared memory added to it at its peak.
    uint64_t shared_bytes = 0;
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
    void take_sample(const Process& process, uint64_t anonymous_bytes, uint64_t shared_bytes, int64_t time);
    void note_end(const Process& process, int64_t time);

    OutsideHeap finish();

private:
    struct Mapper {
        uint64_t bytes = 0;
        uint64_t peak_bytes = 0;
        uint64_t additions = 0;
    };
    struct Sample {
        uint64_t anonymous_bytes = 0;
        uint64_t shared_bytes = 0;
    };

    void replace_sample(const Process& process, Sample sample, int64_t time);

    Pass& pass_;
    TimeSteps steps_;
    /// By stack.
    std::vector<Mapper> mappers_;
    /// The latest, by process.
    std::vector<Sample> samples_;
    uint64_t shared_bytes_ = 0;
    OutsideHeap result_;
};

}  // namespace furrow::analysis
