#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace furrow::analysis {

/// Durations in nanoseconds. Percentiles are exact for the first thousand or so, and then within 1%.
class Distribution {
public:
    struct Bar {
        /// Both ends are included.
        uint64_t min;
        uint64_t max;
        uint64_t count;
    };

    [[gnu::always_inline]] void add(uint64_t value) {
        ++count_;
        total_ += value;
        min_ = std::min(min_, value);
        max_ = std::max(max_, value);
        if (const size_t place = bucket_of(value) - first_bucket_; place < buckets_.size()) [[likely]] {
            ++buckets_[place];
        } else {
            store(value);
        }
    }
    void add(const Distribution& other);

    uint64_t count() const { return count_; }
    uint64_t total() const { return total_; }
    // Zero if it is empty.
    uint64_t min() const { return count_ == 0 ? 0 : min_; }
    uint64_t max() const { return max_; }
    uint64_t mean() const { return count_ == 0 ? 0 : total_ / count_; }
    /// The nearest-rank quantile: 990 gives the 99th percentile.
    uint64_t quantile(unsigned thousandths) const;
    /// The bars that are not empty, in ascending order. Each doubling has 2^fineness bars, and `fineness` is
    /// at most 6.
    std::vector<Bar> histogram(unsigned fineness) const;

private:
    static constexpr unsigned precision = 6;
    static constexpr size_t max_samples = 1024;

    static size_t bucket_of(uint64_t value, unsigned bits = precision) {
        const auto shift = static_cast<unsigned>(std::bit_width(value >> (bits + 1)));
        return (size_t{shift} << bits) + (value >> shift);
    }
    static Bar bounds_of(size_t bucket, unsigned bits = precision);
    void store(uint64_t value);
    void count_in(size_t bucket, uint64_t count);
    void drop_samples();

    uint64_t count_ = 0;
    uint64_t total_ = 0;
    uint64_t min_ = UINT64_MAX;
    uint64_t max_ = 0;
    /// The values are kept as samples until there are too many, and in logarithmic buckets from then on.
    std::vector<uint64_t> samples_;
    std::vector<uint64_t> buckets_;
    size_t first_bucket_ = 0;
};

}  // namespace furrow::analysis
