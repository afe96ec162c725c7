#pragma once

#include <algorithm>

#include "analysis/model/containers.hpp"
#include "ctf/reader/trace.hpp"

namespace furrow::analysis {

/// Cuts a trace's span into steps of equal length, for charts.
class TimeSteps {
public:
    static constexpr uint32_t count = 240;

    explicit TimeSteps(ctf::TimeRange span = {0, 0})
        : begin_(span.begin), length_(elapsed(span.begin, span.end) / count + 1) {}

    /// In nanoseconds.
    uint64_t length() const { return length_; }
    /// Quick for a time in the same step as the one before.
    uint32_t step_of(int64_t time) {
        if (const uint64_t offset = elapsed(begin_, time); offset - latest_ * length_ >= length_) [[unlikely]]
            latest_ = static_cast<uint32_t>(std::min<uint64_t>(offset / length_, count - 1));
        return latest_;
    }

private:
    int64_t begin_;
    uint64_t length_;
    uint32_t latest_ = 0;
};

/// A quantity over time that starts at zero. It stores only the steps in which it changes.
class Gauge {
public:
    struct Change {
        uint32_t step;
        uint64_t highest;
        uint64_t last;
    };

    uint64_t value() const { return value_; }
    [[gnu::always_inline]] void set(uint32_t step, uint64_t value) {
        if (changes_.empty() || changes_.back().step < step) [[unlikely]]
            changes_.push_back({step, value_, value_});
        Change& change = changes_.back();
        change.last = value_ = value;
        change.highest = std::max(change.highest, value);
    }

    const std::vector<Change>& changes() const { return changes_; }
    /// For each of TimeSteps::count steps.
    std::vector<uint64_t> highest_values() const {
        std::vector<uint64_t> values;
        uint64_t last = 0;
        for (const Change& change : changes_) {
            values.resize(change.step, std::exchange(last, change.last));
            values.push_back(change.highest);
        }
        values.resize(TimeSteps::count, last);
        return values;
    }

private:
    uint64_t value_ = 0;
    std::vector<Change> changes_;
};

}  // namespace furrow::analysis
