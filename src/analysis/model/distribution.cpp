#include "analysis/model/distribution.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace furrow::analysis {

Distribution::Bar Distribution::bounds_of(size_t bucket, unsigned bits) {
    const size_t shift = std::max<size_t>(bucket >> bits, 1) - 1;
    const uint64_t min = (bucket - (shift << bits)) << shift;
    return {min, min + ((uint64_t{1} << shift) - 1), 0};
}

void Distribution::count_in(size_t bucket, uint64_t count) {
    if (buckets_.empty()) first_bucket_ = bucket;
    if (bucket < first_bucket_)
        buckets_.insert(buckets_.begin(), std::exchange(first_bucket_, bucket) - bucket, 0);
    if (bucket - first_bucket_ >= buckets_.size()) buckets_.resize(bucket - first_bucket_ + 1);
    buckets_[bucket - first_bucket_] += count;
}

void Distribution::drop_samples() {
    for (const uint64_t sample : std::exchange(samples_, {})) count_in(bucket_of(sample), 1);
}

void Distribution::store(uint64_t value) {
    if (!buckets_.empty()) return count_in(bucket_of(value), 1);
    samples_.push_back(value);
    if (samples_.size() > max_samples) drop_samples();
}

void Distribution::add(const Distribution& other) {
    count_ += other.count_;
    total_ += other.total_;
    min_ = std::min(min_, other.min_);
    max_ = std::max(max_, other.max_);
    if (!other.buckets_.empty()) drop_samples();
    for (size_t place = 0; place < other.buckets_.size(); ++place)
        count_in(other.first_bucket_ + place, other.buckets_[place]);
    for (const uint64_t sample : other.samples_) store(sample);
}

uint64_t Distribution::quantile(unsigned thousandths) const {
    if (count_ == 0) return 0;
    uint64_t rank = std::max<uint64_t>((count_ * thousandths + 999) / 1000, 1);
    if (rank >= count_) return max_;
    if (buckets_.empty()) {
        std::vector<uint64_t> samples = samples_;
        std::ranges::nth_element(samples, samples.begin() + static_cast<ptrdiff_t>(rank - 1));
        return samples[rank - 1];
    }
    size_t place = 0;
    for (; rank > buckets_[place]; ++place) rank -= buckets_[place];
    const Bar bounds = bounds_of(first_bucket_ + place);
    return std::clamp(bounds.min + (bounds.max - bounds.min) / 2, min_, max_);
}

std::vector<Distribution::Bar> Distribution::histogram(unsigned fineness) const {
    std::map<size_t, uint64_t> counts;
    for (const uint64_t sample : samples_) ++counts[bucket_of(sample, fineness)];
    for (size_t place = 0; place < buckets_.size(); ++place) {
        if (buckets_[place] > 0)
            counts[bucket_of(bounds_of(first_bucket_ + place).min, fineness)] += buckets_[place];
    }
    std::vector<Bar> bars;
    for (const auto& [bucket, count] : counts) bars.emplace_back(bounds_of(bucket, fineness)).count = count;
    return bars;
}

}  // namespace furrow::analysis
