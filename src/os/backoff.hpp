#pragma once

#include <atomic>

#include "os/clock.hpp"

namespace furrow::os {

/// Spares each event a system call that has just failed and would fail again. Async-signal-safe.
class Backoff {
public:
    /// Returns the result of `action`, or false without calling it.
    template <typename Action>
    bool attempt(Action action) noexcept {
        const uint64_t failed_at = failed_at_.load(std::memory_order_relaxed);
        if (failed_at != 0 && monotonic_now() - failed_at < 10 * millisecond) return false;
        const bool has_worked = action();
        failed_at_.store(has_worked ? 0 : monotonic_now(), std::memory_order_relaxed);
        return has_worked;
    }

private:
    /// Relaxed: it is a hint, for which any recent value will do.
    std::atomic<uint64_t> failed_at_{0};
};

}  // namespace furrow::os
