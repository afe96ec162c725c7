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

/// Sleeps while the word holds `expected`, for at most `nanoseconds`. Returns 0 if it was woken, or else the
/// error: EAGAIN for another value, ETIMEDOUT, EINTR, or that of a refusal.
inline int futex_wait(const void* word, uint32_t expected, uint64_t nanoseconds) noexcept {
    if (!may_make(Calls::futex)) return EPERM;
    const timespec timeout = to_timespec(nanoseconds);
    return syscall(SYS_futex, word, FUTEX_WAIT, expected, &timeout, nullptr, 0) == 0 ? 0 : errno;
}

/// Returns false if the word has no page, and the kernel cannot supply one.
inline bool futex_wake(const void* word) noexcept {
    return !may_make(Calls::futex) ||
           syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0) >= 0 || errno != EFAULT;
}

/// Has the kernel read the aligned word, and move no waiter whatever it holds. Returns false where a load of
/// ours would raise a signal, or if the call is refused.
inline bool is_readable(const void* word) noexcept {
    uint32_t nobody = 0;
    return may_make(Calls::futex_read) &&
           (syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &nobody, 0) >= 0 || errno == EAGAIN);
}

/// Has the kernel add zero to the aligned word, atomically, which disturbs no other writer. Returns 0, or
/// EFAULT where a store of ours would raise a signal, or the error of a refusal.
inline int probe_for_writing(void* word) noexcept {
    const unsigned operation = FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0);
    return syscall(SYS_futex, word, FUTEX_WAKE_OP_PRIVATE, 0, nullptr, word, operation) >= 0 ? 0 : errno;
}

/// Has the kernel add `amount` to the word, atomically, and wake its waiters. Where a store of ours would
/// raise SIGBUS, because the file is full or cut short, this returns false.
inline bool futex_add(void* word, unsigned amount) noexcept {
    const unsigned operation = FUTEX_OP(FUTEX_OP_ADD, amount, FUTEX_OP_CMP_EQ, 0);
    return syscall(SYS_futex, word, FUTEX_WAKE_OP, INT_MAX, nullptr, word, operation) >= 0;
}

}  // namespace furrow::os
