#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdint>
#include <ctime>

#include "os/clock.hpp"

// Futexes on 32-bit words in memory that processes share. A read-only mapping serves for waiting and waking.
namespace furrow::os {

/// Sleeps while the word holds `expected`, until woken or interrupted, or for at most `nanoseconds`.
inline void futex_wait(const void* word, uint32_t expected, uint64_t nanoseconds) noexcept {
    const timespec timeout = to_timespec(nanoseconds);
    syscall(SYS_futex, word, FUTEX_WAIT, expected, &timeout, nullptr, 0);
}

struct FutexWait {
    uint64_t expected;
    const void* word;
    uint32_t flags = 2;  // FUTEX_32
    uint32_t reserved = 0;
};

/// The same for any of several words. Returns false if the kernel lacks the call, as before Linux 5.16.
inline bool futex_wait_any(const FutexWait* waits, size_t count, uint64_t nanoseconds) noexcept {
    constexpr long futex_waitv = 449;  // which older headers lack
    const timespec deadline = to_timespec(monotonic_now() + nanoseconds);
    return syscall(futex_waitv, waits, count, 0, &deadline, CLOCK_MONOTONIC) >= 0 || errno == EAGAIN ||
           errno == ETIMEDOUT || errno == EINTR;
}

inline void futex_wake(const void* word) noexcept {
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

/// Has the kernel add `amount` to the word, atomically, and wake its waiters. Where a store of ours would
/// raise SIGBUS, because the file is full or cut short, this returns false.
inline bool futex_add(void* word, unsigned amount) noexcept {
    const unsigned operation = FUTEX_OP(FUTEX_OP_ADD, amount, FUTEX_OP_CMP_EQ, 0);
    return syscall(SYS_futex, word, FUTEX_WAKE_OP, INT_MAX, nullptr, word, operation) >= 0;
}

}  // namespace furrow::os
