#include "analysis/timeline/series.hpp"

#include <algorithm>

namespace furrow::analysis {

void Series::thin(size_t capacity) {
    if (samples_.size() <= capacity && shift_ == 0) return;
    keep_extremes();
    while (samples_.size() > capacity && shift_ < 63) {
        ++shift_;
        keep_extremes();
    }
    if (samples_.capacity() > 4 * capacity) samples_.shrink_to_fit();
}

void Series::keep_extremes() {
    size_t kept = 0;
    for (size_t first = 0, last = 0; first < samples_.size(); first = ++last) {
        const uint64_t interval = samples_[first].time >> shift_;
        size_t least = first;
        size_t greatest = first;
        while (last + 1 < samples_.size() && samples_[last + 1].time >> shift_ <= interval) {
            ++last;
            if (samples_[last].value < samples_[least].value) least = last;
            if (samples_[last].value > samples_[greatest].value) greatest = last;
        }
        const auto [earlier, later] = std::minmax(least, greatest);
        samples_[kept++] = samples_[earlier];
        if (later != earlier) samples_[kept++] = samples_[later];
        if (last != later) samples_[kept++] = samples_[last];
    }
    samples_.resize(kept);
}

}  // namespace furrow::analysis
