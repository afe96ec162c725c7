#pragma once

#include <atomic>

#include "os/futex.hpp"

namespace furrow::os {

/// For the runtime, whose locking must not pass through a helper that stands in front of pthread's.
class Mutex {
public:
    /// Acquire and release, as for any lock.
    void lock() noexcept {
        if (uint32_t seen = free; state_.compare_exchange_strong(seen, held, std::memory_order_acquire))
            return;
        while (state_.exchange(awaited, std::memory_order_acquire) != free)
            futex_wait(&state_, awaited, 60 * second);
    }
    void unlock() noexcept {
        if (state_.exchange(free, std::memory_order_release) == awaited) futex_wake(&state_);
    }

private:
    enum : uint32_t { free, held, awaited };
    std::atomic<uint32_t> state_{free};
};

}  // namespace furrow::os
