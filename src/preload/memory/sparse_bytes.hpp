#pragma once

#include "preload/memory/own_memory.hpp"

namespace furrow::preload {

/// An array of 2^45 bytes, which are zero at first. It takes memory only where it is written, and no lock, so
/// any thread may be stopped or fork at any time. All loads are relaxed: see supply().
class SparseBytes {
public:
    static constexpr unsigned index_bits = 45;
    /// A leaf is a run of the array that is contiguous in memory.
    static constexpr uint64_t leaf_size = 1U << 18U;

    /// Null where no byte of the leaf has been written.
    [[gnu::always_inline]] uint8_t* find(uint64_t index) const noexcept {
        if (index >> index_bits != 0) return nullptr;
        const Branch* const branch = branches_[index / branch_size].load(std::memory_order_relaxed);
        if (branch == nullptr) return nullptr;
        Leaf* const leaf = branch->leaves[index % branch_size / leaf_size].load(std::memory_order_relaxed);
        return leaf != nullptr ? leaf->bytes + index % leaf_size : nullptr;
    }

    /// Null if there is no memory.
    [[gnu::always_inline]] uint8_t* make(uint64_t index) noexcept {
        uint8_t* const byte = find(index);
        return byte != nullptr ? byte : add_leaf(index);
    }

    /// Calls `visit` with the first index and the bytes of each leaf, in rising order.
    template <typename Visit>
    void for_each_leaf(Visit visit) const noexcept {
        for (uint64_t first = 0; first >> index_bits == 0; first += branch_size) {
            if (branches_[first / branch_size].load(std::memory_order_relaxed) == nullptr) continue;
            for (uint64_t index = first; index < first + branch_size; index += leaf_size) {
                if (const uint8_t* const bytes = find(index)) visit(index, bytes);
            }
        }
    }

private:
    static constexpr uint64_t branch_size = uint64_t{1} << 32U;

    struct Leaf {
        uint8_t bytes[leaf_size];
    };
    struct Branch {
        std::atomic<Leaf*> leaves[branch_size / leaf_size];
    };

    [[gnu::noinline]] uint8_t* add_leaf(uint64_t index) noexcept {
        if (index >> index_bits != 0) return nullptr;
        Branch* branch = branches_[index / branch_size].load(std::memory_order_relaxed);
        if (branch == nullptr) branch = supply(branches_[index / branch_size]);
        Leaf* const leaf =
            branch != nullptr ? supply(branch->leaves[index % branch_size / leaf_size]) : nullptr;
        return leaf != nullptr ? leaf->bytes + index % leaf_size : nullptr;
    }

    std::atomic<Branch*> branches_[(uint64_t{1} << index_bits) / branch_size]{};
};

}  // namespace furrow::preload
