#pragma once

#include "analysis/timeline/particulars.hpp"

namespace furrow::analysis {

/// The slowest finished ranges of each name, with all their fields. They are of the whole trace, whatever the
/// timeline merges or leaves out.
class SlowestRanges {
public:
    struct Instance {
        const Thread* thread;
        int64_t begin;
        uint64_t duration;
        /// Null if there was no memory for them.
        SharedParticulars particulars;
    };

    static constexpr size_t kept_per_name = 10;

    bool would_keep(uint32_t name, uint64_t duration) const;
    void add(uint32_t name, Instance instance);
    /// By name, and each the slowest first.
    const WordMap<uint64_t, std::vector<Instance>>& by_name() const { return by_name_; }

private:
    WordMap<uint64_t, std::vector<Instance>> by_name_;
    size_t memory_size_ = 0;
};

}  // namespace furrow::analysis
