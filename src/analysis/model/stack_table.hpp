#pragma once

#include <span>
#include <unordered_map>

#include "analysis/model/address_space.hpp"

namespace furrow::analysis {

/// An index of a StackTable. Zero is the empty stack.
using StackNumber = uint32_t;

/// The distinct call stacks of a trace, numbered in the order in which they first occur.
class StackTable {
public:
    StackTable() = default;
    StackTable(const StackTable&) = delete;

    /// `addresses` are return addresses in `space`, innermost first.
    StackNumber intern(AddressSpace& space, std::span<const uint64_t> addresses);
    StackNumber intern(std::vector<LocationId> ids);
    size_t size() const { return stacks_.size(); }
    const std::vector<LocationId>& operator[](StackNumber number) const { return *stacks_[number]; }

private:
    struct Hash {
        size_t operator()(const std::vector<LocationId>& ids) const;
    };

    std::unordered_map<std::vector<LocationId>, StackNumber, Hash> numbers_{{{}, 0}};
    /// The keys of `numbers_`, by number.
    std::vector<const std::vector<LocationId>*> stacks_{&numbers_.begin()->first};
};

}  // namespace furrow::analysis
