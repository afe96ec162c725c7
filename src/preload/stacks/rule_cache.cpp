#include "preload/stacks/rule_cache.hpp"

#include <sched.h>

#include <span>

#include "os/clock.hpp"
#include "os/errno_guard.hpp"
#include "runtime/for_helpers.hpp"

namespace furrow::preload {

// Acquire and release, as for any lock. The wait has an end, since the holder may be a thread that is
// stopped, that a fork has left behind, or whose fork handlers want a lock of the caller's.
bool RuleCache::take_turn() noexcept {
    constexpr uint64_t patience = 200 * os::millisecond;
    const uint64_t start = os::monotonic_now();
    while (is_learning_.exchange(true, std::memory_order_acquire)) {
        const uint64_t waited = os::monotonic_now() - start;
        if (waited > patience) is_stuck_.store(true, std::memory_order_relaxed);
        if (is_stuck_.load(std::memory_order_relaxed)) return false;
        if (waited < os::millisecond) {
            sched_yield();
        } else {
            os::sleep_for(200 * os::microsecond);
        }
    }
    return true;
}

void RuleCache::end_turn() noexcept {
    is_stuck_.store(false, std::memory_order_relaxed);
    is_learning_.store(false, std::memory_order_release);
}

FrameRule RuleCache::search(uint64_t return_address) noexcept {
    const std::span<Slot> near(&slots_[home_of(return_address)], slots_tried);
    FrameRule rule;
    for (const Slot& slot : near) {
        if (slot.holds(return_address, rule)) return rule;
    }
    const os::ErrnoGuard keep_errno;
    const runtime::TracersWork work;
    if (!take_turn()) return {};
    rule = learn_rule(return_address);
    Slot* chosen = nullptr;
    for (Slot& slot : near) {
        if (FrameRule other; chosen == nullptr && (slot.holds(0, other) || slot.holds(return_address, other)))
            chosen = &slot;
    }
    // At random, so that no two rules go on evicting each other.
    (chosen != nullptr ? *chosen : near[os::monotonic_now() / 64 % slots_tried]).set(return_address, rule);
    end_turn();
    return rule;
}

void RuleCache::clear() noexcept {
    for (Slot& slot : slots_) {
        if (FrameRule rule; !slot.holds(0, rule)) slot.set(0, {});
    }
}

}  // namespace furrow::preload
