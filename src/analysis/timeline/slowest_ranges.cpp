#include "analysis/timeline/slowest_ranges.hpp"

#include <algorithm>

namespace furrow::analysis {
namespace {

constexpr size_t max_names = 100'000;
/// In bytes, for all particulars.
constexpr size_t memory_limit = 32 << 20;

size_t size_of(const SlowestRanges::Instance& instance) {
    return instance.particulars ? instance.particulars->memory_size() : 0;
}

}  // namespace

bool SlowestRanges::would_keep(uint32_t name, uint64_t duration) const {
    const auto found = by_name_.find(name);
    if (found == by_name_.end()) return by_name_.size() < max_names;
    return found->second.size() < kept_per_name || duration > found->second.back().duration;
}

void SlowestRanges::add(uint32_t name, Instance instance) {
    if (!would_keep(name, instance.duration)) return;
    std::vector<Instance>& slowest = by_name_[name];
    if (slowest.size() == kept_per_name) {
        memory_size_ -= size_of(slowest.back());
        slowest.pop_back();
    }
    if (memory_size_ + size_of(instance) > memory_limit) instance.particulars = nullptr;
    memory_size_ += size_of(instance);
    const auto place =
        std::ranges::upper_bound(slowest, instance.duration, std::greater(), &Instance::duration);
    slowest.insert(place, std::move(instance));
}

}  // namespace furrow::analysis
