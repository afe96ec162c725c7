#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace furrow::analysis {

struct Sample {
    /// From the trace's start.
    uint64_t time = 0;
    double value = 0;

    bool operator==(const Sample&) const = default;
};

/// A value over time, in a bounded number of samples. Once there are too many, each interval of time keeps
/// its least, its greatest and its last. So all samples are real ones, and no peak is lost.
class Series {
public:
    /// Samples come in the order of time. It holds up to twice `capacity` of them.
    void add(Sample sample, size_t capacity) {
        if (!samples_.empty() && samples_.back().value == sample.value) return;
        // The times of a damaged trace may run backwards.
        if (!samples_.empty() && sample.time < samples_.back().time) sample.time = samples_.back().time;
        samples_.push_back(sample);
        if (samples_.size() > 2 * capacity) thin(capacity);
    }

    void restart(Sample only) { samples_.assign(1, only); }
    /// `capacity` is at least 3.
    void thin(size_t capacity);

    const std::vector<Sample>& samples() const { return samples_; }

private:
    void keep_extremes();

    std::vector<Sample> samples_;
    /// An interval is 2 to this power, in nanoseconds.
    unsigned shift_ = 0;
};

}  // namespace furrow::analysis
