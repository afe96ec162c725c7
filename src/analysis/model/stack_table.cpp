#include "analysis/model/stack_table.hpp"

namespace furrow::analysis {

size_t StackTable::Hash::operator()(const std::vector<LocationId>& ids) const {
    size_t hash = 0;
    for (const LocationId id : ids) hash = WordHash()(hash + id);
    return hash;
}

StackNumber StackTable::intern(AddressSpace& space, std::span<const uint64_t> addresses) {
    std::vector<LocationId> ids;
    ids.reserve(addresses.size());
    for (const uint64_t address : addresses) ids.push_back(space.id_at(address));
    return intern(std::move(ids));
}

StackNumber StackTable::intern(std::vector<LocationId> ids) {
    const auto [entry, is_new] =
        numbers_.try_emplace(std::move(ids), static_cast<StackNumber>(stacks_.size()));
    if (is_new) stacks_.push_back(&entry->first);
    return entry->second;
}

}  // namespace furrow::analysis
