#include "analysis/trackers/mapping_tracker.hpp"

#include <algorithm>

namespace furrow::analysis {
namespace {

/// No address space is larger, so sums of sizes stay within 64 bits.
constexpr uint64_t address_limit = uint64_t{1} << 57U;

}  // namespace

void MappingTracker::report(const Process& process, const Regions::value_type& region, int sign,
                            int64_t time) const {
    const auto& [start, rest] = region;
    if (!rest.is_accessible) return;
    for (Observer* observer : observers_)
        observer->mapping_changed(process, rest.stack, sign * static_cast<int64_t>(rest.end - start), time);
}

/// Splits the regions that reach over either end of the range, and returns those within it.
std::pair<MappingTracker::Regions::iterator, MappingTracker::Regions::iterator> MappingTracker::cut_out(
    Regions& regions, uint64_t start, uint64_t size) {
    const auto split_at = [&regions](uint64_t address) {
        const auto next = regions.lower_bound(address);
        if (next == regions.begin() || std::prev(next)->second.end <= address) return next;
        Region& former = std::prev(next)->second;
        return regions.insert(
            next, {address, {std::exchange(former.end, address), former.stack, former.is_accessible}});
    };
    const auto last = split_at(start + size);
    return {split_at(start), last};
}

void MappingTracker::remove(const Change& change, uint64_t start, uint64_t size) {
    const auto [first, last] = cut_out(change.regions, start, size);
    for (auto region = first; region != last; ++region) report(change.process, *region, -1, change.time);
    change.regions.erase(first, last);
}

void MappingTracker::add(const Change& change, uint64_t start, uint64_t size, StackNumber stack,
                         bool is_accessible) {
    if (size == 0) return;
    remove(change, start, size);
    report(change.process, *change.regions.insert({start, {start + size, stack, is_accessible}}).first, 1,
           change.time);
}

void MappingTracker::protect(const Change& change, uint64_t start, uint64_t size, bool is_accessible) {
    for (auto [region, last] = cut_out(change.regions, start, size); region != last; ++region) {
        if (region->second.is_accessible == is_accessible) continue;
        report(change.process, *region, -1, change.time);
        region->second.is_accessible = is_accessible;
        report(change.process, *region, 1, change.time);
    }
}

void MappingTracker::take(const Process& process, const ctf::Event& event, const Binding& binding,
                          StackNumber stack, int64_t time) {
    if (process.has_ended) return;
    const Change change{process, element(regions_, process.number), time};
    const auto read = [&event](const FieldReader& field) {
        return std::min(field.read(event), address_limit);
    };
    const uint64_t start = read(binding.address);
    const uint64_t former = read(binding.old_address);
    const uint64_t size = read(binding.size);
    const bool is_accessible = binding.protection.read(event) != 0;
    switch (binding.role) {
        case Role::mapping: return add(change, start, size, stack, is_accessible);
        case Role::unmapping: return remove(change, start, size);
        case Role::protecting: return protect(change, start, size, is_accessible);
        case Role::break_moved:
            return start > former ? add(change, former, start - former, stack, true)
                                  : remove(change, start, former - start);
        default: break;
    }
    // What is moved is anonymous only if it is known here.
    const auto after = change.regions.upper_bound(former);
    const bool is_known = after != change.regions.begin() && std::prev(after)->second.end > former;
    const bool was_accessible = is_known && std::prev(after)->second.is_accessible;
    remove(change, former, read(binding.old_size));
    is_known ? add(change, start, size, stack, was_accessible) : remove(change, start, size);
}

void MappingTracker::note_end(const Process& process, int64_t time) {
    for (const auto& region : element(regions_, process.number))
        report(process, region, process.has_ended ? -1 : 1, time);
}

}  // namespace furrow::analysis
