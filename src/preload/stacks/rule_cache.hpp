#pragma once

#include <atomic>
#include <bit>

#include "unwinding/frame_rule.hpp"

namespace furrow::preload {

using unwinding::FrameRule;

/// The rules that have been learnt, for all threads. Nothing here takes a lock.
class RuleCache {
public:
    [[gnu::always_inline]] FrameRule find(uint64_t return_address) noexcept {
        FrameRule rule;
        return slots_[home_of(return_address)].holds(return_address, rule) ? rule : search(return_address);
    }

    /// After a library has gone, since another may take its addresses.
    void clear() noexcept;

private:
    static constexpr unsigned index_bits = 16;
    static constexpr size_t slots_tried = 8;

    /// Relaxed throughout: two halves that do not belong together fail the check.
    struct Slot {
        std::atomic<uint64_t> rule;
        /// The address, exclusive-or the rule. A free slot thus stands for address 0.
        std::atomic<uint64_t> check;

        [[gnu::always_inline]] bool holds(uint64_t address, FrameRule& found) const noexcept {
            const uint64_t bits = rule.load(std::memory_order_relaxed);
            found = std::bit_cast<FrameRule>(bits);
            return (check.load(std::memory_order_relaxed) ^ bits) == address;
        }
        void set(uint64_t address, FrameRule value) noexcept {
            rule.store(std::bit_cast<uint64_t>(value), std::memory_order_relaxed);
            check.store(std::bit_cast<uint64_t>(value) ^ address, std::memory_order_relaxed);
        }
    };

    /// Neighbours in the code stay neighbours here, which spares pages and cache lines.
    static size_t home_of(uint64_t address) noexcept {
        return (address >> 2U ^ address >> (index_bits + 2)) & ((1U << index_bits) - 1);
    }
    FrameRule search(uint64_t return_address) noexcept;

    Slot slots_[(1U << index_bits) + slots_tried]{};
    std::atomic<uint32_t> evictions_{0};
};

}  // namespace furrow::preload
