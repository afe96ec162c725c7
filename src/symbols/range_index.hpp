#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace furrow::symbols {

/// Finds values by an address in their ranges of code, which may overlap.
template <typename Value>
class RangeIndex {
public:
    struct Range {
        uint64_t begin;
        uint64_t end;
        Value value;
        /// The highest end of this range and of those that sort before it.
        uint64_t reach = 0;
    };

    void add(uint64_t begin, uint64_t end, const Value& value) {
        // The linker leaves code that it has dropped at 0 or 1.
        if (begin > 1 && begin < end) ranges_.push_back({begin, end, value});
    }

    /// Must be called between add() and find().
    void sort() {
        // Each unit that uses an inline function may claim the one copy, which came from the first.
        std::reverse(ranges_.begin(), ranges_.end());
        std::ranges::stable_sort(ranges_, {}, &Range::begin);
        uint64_t reach = 0;
        for (Range& range : ranges_) range.reach = reach = std::max(reach, range.end);
    }

    /// Of the ranges that hold `address`, the value of the one that starts last, and then of the one that was
    /// added first. Ranges that are preferred go before all others. Null if there is none.
    template <typename Predicate>
    const Value* find(uint64_t address, Predicate is_preferred) const {
        const Value* found = nullptr;
        auto range = std::ranges::upper_bound(ranges_, address, {}, &Range::begin);
        while (range != ranges_.begin() && (--range)->reach > address) {
            if (range->end <= address) continue;
            if (is_preferred(*range)) return &range->value;
            if (found == nullptr) found = &range->value;
        }
        return found;
    }
    const Value* find(uint64_t address) const {
        return find(address, [](const Range&) { return true; });
    }

private:
    std::vector<Range> ranges_;
};

}  // namespace furrow::symbols
