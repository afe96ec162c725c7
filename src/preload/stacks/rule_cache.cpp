#include "preload/stacks/rule_cache.hpp"

#include <span>

#include "preload/found_object.hpp"
#include "unwinding/step.hpp"
#include "unwinding/unwind_tables.hpp"

namespace furrow::preload {
namespace {

struct Tables {
    std::span<const std::byte> image;
    uint64_t index = 0;
};

[[gnu::noinline]] void find_tables(uint64_t instruction, Tables& tables) noexcept {
    const FoundObject object = object_at(reinterpret_cast<const void*>(instruction));
    tables = {{object.start, object.end}, reinterpret_cast<uintptr_t>(object.unwind_index)};
}

FrameRule learn_rule(uint64_t return_address) noexcept {
    // Within the call, which may be a function's last instruction.
    const uint64_t instruction = return_address - 1;
    Tables tables;
    find_tables(instruction, tables);
    return unwinding::read_rule(tables.image, tables.index, instruction)
        .value_or(unwinding::chain_of_frame_pointers);
}

}  // namespace

// Threads that write one slot at once leave one of their rules there, or halves that fail the check.
FrameRule RuleCache::search(uint64_t return_address) noexcept {
    const std::span<Slot> near(&slots_[home_of(return_address)], slots_tried);
    Slot* chosen = nullptr;
    for (Slot& slot : near) {
        FrameRule rule;
        if (slot.holds(return_address, rule)) return rule;
        if (chosen == nullptr && slot.holds(0, rule)) chosen = &slot;
    }
    // Each in turn, so that no two rules go on evicting each other. Relaxed: any number will do.
    if (chosen == nullptr) chosen = &near[evictions_.fetch_add(1, std::memory_order_relaxed) % slots_tried];
    const FrameRule rule = learn_rule(return_address);
    chosen->set(return_address, rule);
    return rule;
}

void RuleCache::clear() noexcept {
    for (Slot& slot : slots_) {
        if (FrameRule rule; !slot.holds(0, rule)) slot.set(0, {});
    }
}

}  // namespace furrow::preload
