// A part of libfurrow-profile.so: the calls that wait for another thread, and those that end such a wait. A
// lock that is free costs no reading of the clock.

#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <threads.h>

#include "preload/profile/waits.hpp"

using namespace furrow::preload;

namespace {

/// Tells a thread that releases an object whether another has long been waiting for it. Objects that share a
/// slot, or a waiter that is cancelled, only cause needless events. Relaxed throughout, as a wrong answer
/// costs no more.
struct alignas(64) Waiters {
    std::atomic<uint32_t> count;
    /// When the first came, or the latest wake was recorded; 0 while there is none.
    std::atomic<uint64_t> since;
};
constinit Waiters all_waiters[1024]{};

Waiters& waiters_of(const void* object) noexcept {
    return all_waiters[(reinterpret_cast<uintptr_t>(object) * 0x9E3779B97F4A7C15U) >> 54U];
}

/// POSIX's threads, its semaphores and C's threads each have a way to say so. -1 is a barrier's success.
bool has_timed_out(Awaited kind, long result) noexcept {
    return result == ETIMEDOUT || result == thrd_timedout ||
           (result == -1 && errno == ETIMEDOUT && kind != Awaited::barrier);
}

template <typename Call>
[[gnu::always_inline]] inline auto wait_for(const Frame& caller, Wait wait, const Call& call) {
    const uint64_t begin = begin_wait();
    if (begin == 0) return call();
    Waiters& waiters = waiters_of(wait.object);
    waiters.count.fetch_add(1, std::memory_order_relaxed);
    if (waiters.since.load(std::memory_order_relaxed) == 0)
        waiters.since.store(begin, std::memory_order_relaxed);
    const auto result = call();
    if (waiters.count.fetch_sub(1, std::memory_order_relaxed) == 1)
        waiters.since.store(0, std::memory_order_relaxed);
    if (const uint64_t end = furrow_now(); end >= begin + shortest_wait) {
        wait.has_timed_out = has_timed_out(wait.kind, result);
        record_wait(caller, wait, end - begin);
    }
    return result;
}

[[gnu::noinline]] void wake_if_awaited_long(const Frame& caller, const void* object) noexcept {
    std::atomic<uint64_t>& since = waiters_of(object).since;
    const uint64_t now = furrow_now();
    uint64_t former = since.load(std::memory_order_relaxed);
    if (former != 0 && now >= former + shortest_wait / 2 &&
        since.compare_exchange_strong(former, now, std::memory_order_relaxed))
        record_wake(caller, object);
}

[[gnu::always_inline]] inline void note_release(const Frame& caller, const void* object) noexcept {
    if (waiters_of(object).since.load(std::memory_order_relaxed) != 0) [[unlikely]]
        wake_if_awaited_long(caller, object);
}

/// The loads are relaxed, since they only decide whether to read the clock, and whom to name.
template <typename Number>
Number peek(const Number& number) noexcept {
    return __atomic_load_n(&number, __ATOMIC_RELAXED);
}

// Each kind of call has a test of whether there is nothing to record, and what to do otherwise.

struct LockMutex {
    static const auto& state_of(const void* lock) noexcept {
        return static_cast<const pthread_mutex_t*>(lock)->__data;
    }
    static bool is_uncontended(const void* lock) noexcept { return peek(state_of(lock).__lock) == 0; }
    static int handle(const Frame& caller, const auto& call, const void* lock) {
        return wait_for(caller, {Awaited::mutex, lock, peek(state_of(lock).__owner)}, call);
    }
};

template <bool writes>
struct LockRwlock {
    /// In glibc's word, the lowest bit only says who had it last. A writer sets the next, and readers count
    /// above.
    static bool is_uncontended(const pthread_rwlock_t* lock) noexcept {
        return (peek(lock->__data.__readers) & (writes ? ~1U : 2U)) == 0;
    }
    static int handle(const Frame& caller, const auto& call, const pthread_rwlock_t* lock) {
        return wait_for(caller, {Awaited::rwlock, lock, peek(lock->__data.__cur_writer)}, call);
    }
};

struct TakeSemaphore {
    static bool is_uncontended(sem_t* semaphore) noexcept {
        int value = 0;
        return sem_getvalue(semaphore, &value) == 0 && value > 0;
    }
    static int handle(const Frame& caller, const auto& call, const sem_t* semaphore) {
        return wait_for(caller, {Awaited::semaphore, semaphore}, call);
    }
};

struct AwaitCondition {
    static bool is_uncontended(const void* /*condition*/, const void* /*mutex*/) noexcept { return false; }
    static int handle(const Frame& caller, const auto& call, const void* condition, const void* mutex) {
        note_release(caller, mutex);
        return wait_for(caller, {Awaited::condition, condition}, call);
    }
};

struct Release {
    static bool is_uncontended(const void* object) noexcept {
        return waiters_of(object).since.load(std::memory_order_relaxed) == 0;
    }
    static int handle(const Frame& caller, const auto& call, const void* object) {
        wake_if_awaited_long(caller, object);
        return call();
    }
};

/// A reader that leaves while others stay has not held anyone up. Outside a writer's turn, which the lowest
/// bit marks, the readers count from the fourth.
struct ReleaseRwlock : Release {
    static bool is_uncontended(const pthread_rwlock_t* lock) noexcept {
        if (Release::is_uncontended(lock)) return true;
        const unsigned word = peek(lock->__data.__readers);
        return (word & 1U) == 0 && word >> 3U > 1;
    }
};

/// Whoever comes last ends the others' waits.
struct AwaitBarrier {
    static bool is_uncontended(const void* /*barrier*/) noexcept { return false; }
    static int handle(const Frame& caller, const auto& call, const void* barrier) {
        note_release(caller, barrier);
        return wait_for(caller, {Awaited::barrier, barrier}, call);
    }
};

}  // namespace

/// Defines libc's function `name`, of one of the kinds above, to which the last arguments go. Both of its
/// calls become jumps, so the usual case makes no frame. Were one a call, readers would leave that frame out
/// of the stack.
#define FURROW_SYNCHRONIZING(name, version, parameters, arguments, Kind, ...)                       \
    namespace {                                                                                     \
    constinit Next<int parameters> next_##name{#name, version};                                     \
    [[gnu::constructor]] void find_##name() { find_early(next_##name); }                            \
    [[gnu::noinline]] int handle_##name parameters {                                                \
        return Kind::handle(                                                                        \
            callers_frame(), [&] { return next_##name arguments; }, __VA_ARGS__);                   \
    }                                                                                               \
    }                                                                                               \
    extern "C" FURROW_VISIBLE int profiled_##name parameters __asm__(#name);                        \
    int profiled_##name parameters {                                                                \
        return Kind::is_uncontended(__VA_ARGS__) ? next_##name arguments : handle_##name arguments; \
    }

// clang-format off
FURROW_SYNCHRONIZING(pthread_mutex_lock, nullptr, (void* lock), (lock), LockMutex, lock)
FURROW_SYNCHRONIZING(pthread_mutex_timedlock, nullptr, (void* lock, const void* time), (lock, time), LockMutex, lock)
FURROW_SYNCHRONIZING(pthread_mutex_clocklock, nullptr, (void* lock, int clock, const void* time), (lock, clock, time),
                     LockMutex, lock)
FURROW_SYNCHRONIZING(pthread_mutex_unlock, nullptr, (void* lock), (lock), Release, lock)
FURROW_SYNCHRONIZING(mtx_lock, nullptr, (void* lock), (lock), LockMutex, lock)
FURROW_SYNCHRONIZING(mtx_timedlock, nullptr, (void* lock, const void* time), (lock, time), LockMutex, lock)
FURROW_SYNCHRONIZING(mtx_unlock, nullptr, (void* lock), (lock), Release, lock)

FURROW_SYNCHRONIZING(pthread_rwlock_rdlock, nullptr, (pthread_rwlock_t* lock), (lock), LockRwlock<false>, lock)
FURROW_SYNCHRONIZING(pthread_rwlock_wrlock, nullptr, (pthread_rwlock_t* lock), (lock), LockRwlock<true>, lock)
FURROW_SYNCHRONIZING(pthread_rwlock_timedrdlock, nullptr, (pthread_rwlock_t* lock, const void* time), (lock, time),
                     LockRwlock<false>, lock)
FURROW_SYNCHRONIZING(pthread_rwlock_timedwrlock, nullptr, (pthread_rwlock_t* lock, const void* time), (lock, time),
                     LockRwlock<true>, lock)
FURROW_SYNCHRONIZING(pthread_rwlock_clockrdlock, nullptr, (pthread_rwlock_t* lock, int clock, const void* time),
                     (lock, clock, time), LockRwlock<false>, lock)
FURROW_SYNCHRONIZING(pthread_rwlock_clockwrlock, nullptr, (pthread_rwlock_t* lock, int clock, const void* time),
                     (lock, clock, time), LockRwlock<true>, lock)
FURROW_SYNCHRONIZING(pthread_rwlock_unlock, nullptr, (pthread_rwlock_t* lock), (lock), ReleaseRwlock, lock)

FURROW_SYNCHRONIZING(sem_wait, nullptr, (sem_t* lock), (lock), TakeSemaphore, lock)
FURROW_SYNCHRONIZING(sem_timedwait, nullptr, (sem_t* lock, const void* time), (lock, time), TakeSemaphore, lock)
FURROW_SYNCHRONIZING(sem_clockwait, nullptr, (sem_t* lock, int clock, const void* time), (lock, clock, time),
                     TakeSemaphore, lock)
FURROW_SYNCHRONIZING(sem_post, nullptr, (void* lock), (lock), Release, lock)

FURROW_SYNCHRONIZING(pthread_cond_wait, condition_version, (void* condition, void* lock), (condition, lock),
                     AwaitCondition, condition, lock)
FURROW_SYNCHRONIZING(pthread_cond_timedwait, condition_version, (void* condition, void* lock, const void* time),
                     (condition, lock, time), AwaitCondition, condition, lock)
FURROW_SYNCHRONIZING(pthread_cond_clockwait, nullptr, (void* condition, void* lock, int clock, const void* time),
                     (condition, lock, clock, time), AwaitCondition, condition, lock)
FURROW_SYNCHRONIZING(pthread_cond_signal, condition_version, (void* condition), (condition), Release, condition)
FURROW_SYNCHRONIZING(pthread_cond_broadcast, condition_version, (void* condition), (condition), Release, condition)
FURROW_SYNCHRONIZING(cnd_wait, nullptr, (void* condition, void* lock), (condition, lock), AwaitCondition, condition, lock)
FURROW_SYNCHRONIZING(cnd_timedwait, nullptr, (void* condition, void* lock, const void* time), (condition, lock, time),
                     AwaitCondition, condition, lock)
FURROW_SYNCHRONIZING(cnd_signal, nullptr, (void* condition), (condition), Release, condition)
FURROW_SYNCHRONIZING(cnd_broadcast, nullptr, (void* condition), (condition), Release, condition)
FURROW_SYNCHRONIZING(pthread_barrier_wait, nullptr, (void* barrier), (barrier), AwaitBarrier, barrier)
// clang-format on

namespace {

constinit Next<long(long, long, long, long, long, long, long)> next_syscall{"syscall"};

/// The runtime has called it before it put its own in front of libc's, which has to see a seccomp filter.
[[gnu::constructor]] void find_syscall() {
    next_syscall.forget();
    find_early(next_syscall);
}

}  // namespace

// The locks of Rust, and C++'s futures and atomic waits, come this way. Both architectures pass these
// arguments alike whether or not a function is variadic.
extern "C" FURROW_VISIBLE long profiled_syscall(long number, long word, long operation, long value, long time,
                                                long second_word, long bits) __asm__("syscall");
long profiled_syscall(long number, long word, long operation, long value, long time, long second_word,
                      long bits) {
    const auto call = [&] { return next_syscall(number, word, operation, value, time, second_word, bits); };
    const auto* object = reinterpret_cast<const void*>(word);
    const int command = number == SYS_futex ? static_cast<int>(operation) & FUTEX_CMD_MASK : -1;
    if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
        return wait_for(callers_frame(), {Awaited::futex, object}, call);
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) note_release(callers_frame(), object);
    return call();
}
