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

template <typename Call>
[[gnu::always_inline]] inline auto wait_for(const Frame& caller, const Wait& wait, const Call& call) {
    const uint64_t begin = begin_wait();
    if (begin == 0) return call();
    Waiters& waiters = waiters_of(wait.object);
    waiters.count.fetch_add(1, std::memory_order_relaxed);
    if (waiters.since.load(std::memory_order_relaxed) == 0)
        waiters.since.store(begin, std::memory_order_relaxed);
    const auto result = call();
    if (waiters.count.fetch_sub(1, std::memory_order_relaxed) == 1)
        waiters.since.store(0, std::memory_order_relaxed);
    if (const uint64_t end = furrow_now(); end >= begin + shortest_wait)
        record_wait(caller, wait, end - begin);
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

/// Relaxed, these: they only decide whether to read the clock, and whom to name.
template <typename Number>
Number peek(const Number& number) noexcept {
    return __atomic_load_n(&number, __ATOMIC_RELAXED);
}

template <typename Call>
[[gnu::always_inline]] inline int lock_mutex(const Frame& caller, const void* lock, const Call& call) {
    const auto& state = static_cast<const pthread_mutex_t*>(lock)->__data;
    if (peek(state.__lock) == 0) [[likely]]
        return call();
    return wait_for(caller, {Awaited::mutex, lock, peek(state.__owner)}, call);
}

template <typename Call>
[[gnu::always_inline]] inline int lock_rwlock(const Frame& caller, const pthread_rwlock_t* lock, bool writes,
                                              const Call& call) {
    // In glibc's word, the lowest bit only says who had it last. A writer sets the next, and readers count
    // above.
    const unsigned word = peek(lock->__data.__readers);
    if ((word & (writes ? ~1U : 2U)) == 0) [[likely]]
        return call();
    return wait_for(caller, {Awaited::rwlock, lock, peek(lock->__data.__cur_writer)}, call);
}

template <typename Call>
[[gnu::always_inline]] inline int take_semaphore(const Frame& caller, sem_t* semaphore, const Call& call) {
    int value = 0;
    return sem_getvalue(semaphore, &value) == 0 && value > 0
               ? call()
               : wait_for(caller, {Awaited::semaphore, semaphore}, call);
}

template <typename Call>
[[gnu::always_inline]] inline int await_condition(const Frame& caller, const void* condition,
                                                  const void* mutex, const Call& call) {
    note_release(caller, mutex);
    return wait_for(caller, {Awaited::condition, condition}, call);
}

template <typename Call>
[[gnu::always_inline]] inline int release(const Frame& caller, const void* object, const Call& call) {
    note_release(caller, object);
    return call();
}

/// Whoever comes last ends the others' waits.
template <typename Call>
[[gnu::always_inline]] inline int meet(const Frame& caller, const void* barrier, const Call& call) {
    note_release(caller, barrier);
    return wait_for(caller, {Awaited::barrier, barrier}, call);
}

#if defined(__x86_64__)
constexpr const char* condition_version = "GLIBC_2.3.2";
#else
constexpr const char* condition_version = nullptr;
#endif

}  // namespace

/// Defines libc's function `name` as a call of `handle`, with the caller's frame, what follows here, and the
/// real call.
#define FURROW_SYNCHRONIZING(name, version, parameters, arguments, handle, ...)             \
    namespace {                                                                             \
    constinit Next<int parameters> next_##name{#name, version};                             \
    [[gnu::constructor]] void find_##name() { find_early(next_##name); }                    \
    }                                                                                       \
    extern "C" FURROW_VISIBLE int profiled_##name parameters __asm__(#name);                \
    int profiled_##name parameters {                                                        \
        return handle(callers_frame(), __VA_ARGS__, [&] { return next_##name arguments; }); \
    }

// clang-format off
FURROW_SYNCHRONIZING(pthread_mutex_lock, nullptr, (void* lock), (lock), lock_mutex, lock)
FURROW_SYNCHRONIZING(pthread_mutex_timedlock, nullptr, (void* lock, const void* time), (lock, time), lock_mutex, lock)
FURROW_SYNCHRONIZING(pthread_mutex_clocklock, nullptr, (void* lock, int clock, const void* time), (lock, clock, time),
                     lock_mutex, lock)
FURROW_SYNCHRONIZING(pthread_mutex_unlock, nullptr, (void* lock), (lock), release, lock)
FURROW_SYNCHRONIZING(mtx_lock, nullptr, (void* lock), (lock), lock_mutex, lock)
FURROW_SYNCHRONIZING(mtx_timedlock, nullptr, (void* lock, const void* time), (lock, time), lock_mutex, lock)
FURROW_SYNCHRONIZING(mtx_unlock, nullptr, (void* lock), (lock), release, lock)

FURROW_SYNCHRONIZING(pthread_rwlock_rdlock, nullptr, (pthread_rwlock_t* lock), (lock), lock_rwlock, lock, false)
FURROW_SYNCHRONIZING(pthread_rwlock_wrlock, nullptr, (pthread_rwlock_t* lock), (lock), lock_rwlock, lock, true)
FURROW_SYNCHRONIZING(pthread_rwlock_timedrdlock, nullptr, (pthread_rwlock_t* lock, const void* time), (lock, time),
                     lock_rwlock, lock, false)
FURROW_SYNCHRONIZING(pthread_rwlock_timedwrlock, nullptr, (pthread_rwlock_t* lock, const void* time), (lock, time),
                     lock_rwlock, lock, true)
FURROW_SYNCHRONIZING(pthread_rwlock_clockrdlock, nullptr, (pthread_rwlock_t* lock, int clock, const void* time),
                     (lock, clock, time), lock_rwlock, lock, false)
FURROW_SYNCHRONIZING(pthread_rwlock_clockwrlock, nullptr, (pthread_rwlock_t* lock, int clock, const void* time),
                     (lock, clock, time), lock_rwlock, lock, true)
FURROW_SYNCHRONIZING(pthread_rwlock_unlock, nullptr, (void* lock), (lock), release, lock)

FURROW_SYNCHRONIZING(sem_wait, nullptr, (sem_t* lock), (lock), take_semaphore, lock)
FURROW_SYNCHRONIZING(sem_timedwait, nullptr, (sem_t* lock, const void* time), (lock, time), take_semaphore, lock)
FURROW_SYNCHRONIZING(sem_clockwait, nullptr, (sem_t* lock, int clock, const void* time), (lock, clock, time),
                     take_semaphore, lock)
FURROW_SYNCHRONIZING(sem_post, nullptr, (void* lock), (lock), release, lock)

FURROW_SYNCHRONIZING(pthread_cond_wait, condition_version, (void* condition, void* lock), (condition, lock),
                     await_condition, condition, lock)
FURROW_SYNCHRONIZING(pthread_cond_timedwait, condition_version, (void* condition, void* lock, const void* time),
                     (condition, lock, time), await_condition, condition, lock)
FURROW_SYNCHRONIZING(pthread_cond_clockwait, nullptr, (void* condition, void* lock, int clock, const void* time),
                     (condition, lock, clock, time), await_condition, condition, lock)
FURROW_SYNCHRONIZING(pthread_cond_signal, condition_version, (void* condition), (condition), release, condition)
FURROW_SYNCHRONIZING(pthread_cond_broadcast, condition_version, (void* condition), (condition), release, condition)
FURROW_SYNCHRONIZING(cnd_wait, nullptr, (void* condition, void* lock), (condition, lock), await_condition, condition, lock)
FURROW_SYNCHRONIZING(cnd_timedwait, nullptr, (void* condition, void* lock, const void* time), (condition, lock, time),
                     await_condition, condition, lock)
FURROW_SYNCHRONIZING(cnd_signal, nullptr, (void* condition), (condition), release, condition)
FURROW_SYNCHRONIZING(cnd_broadcast, nullptr, (void* condition), (condition), release, condition)
FURROW_SYNCHRONIZING(pthread_barrier_wait, nullptr, (void* barrier), (barrier), meet, barrier)
// clang-format on

namespace {

constinit Next<long(long, long, long, long, long, long, long)> next_syscall{"syscall"};

[[gnu::constructor]] void find_syscall() { find_early(next_syscall); }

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
