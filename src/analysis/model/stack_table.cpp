#include "analysis/model/stack_table.hpp"

namespace furrow::analysis {

size_t StackTable::Hash::operator()(const std::vector<Code>& codes) const {
    size_t hash = 0;
    for (const Code code : codes) hash = WordHash()(hash + code);
    return hash;
}

StackNumber StackTable::intern(AddressSpace& space, std::span<const uint64_t> addresses) {
    std::vector<Code> codes;
    codes.reserve(addresses.size());
    for (const uint64_t address : addresses) codes.push_back(space.code_at(address));
    const auto [entry, is_new] =
        numbers_.try_emplace(std::move(codes), static_cast<StackNumber>(stacks_.size()));
    if (is_new) stacks_.push_back(&entry->first);
    return entry->second;
}

}  // namespace furrow::analysis
