#pragma once

#include "os/futex.hpp"
#include "shm/layout.hpp"

namespace furrow::shm {

/// Relaxed: the answer only decides whether to go on waiting.
inline bool collector_is_alive(const Status& status) noexcept {
    const auto word =
        static_cast<uint32_t>(__atomic_load_n(&status.collector_lives.__data.__lock, __ATOMIC_RELAXED));
    return (word & FUTEX_TID_MASK) != 0 && (word & FUTEX_OWNER_DIED) == 0;
}

/// Programs cannot write the word, so a call made just as the collector falls asleep is missed. They call
/// again at every step of the limit, and while they wait. Relaxed, since a miss is harmless.
inline void wake_collector_if_asleep(const Status& status) noexcept {
    if (status.collector_sleeps.load(std::memory_order_relaxed) != 0)
        os::futex_wake(&status.collector_sleeps);
}

}  // namespace furrow::shm
