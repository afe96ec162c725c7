// A part of liblttng-ust-pthread-wrapper.so: the mutexes and condition variables of POSIX and of C11. A lock
// with a deadline counts as a lock. A wait on a condition variable unlocks the mutex and locks it again.

#include <pthread.h>
#include <threads.h>

#include <cerrno>

#include "os/errno_guard.hpp"
#include "preload/locks/lock_events.hpp"
#include "preload/next.hpp"

using namespace furrow::preload;

namespace {

constinit StackEvent<Address> requested{"lttng_ust_pthread:pthread_mutex_lock_req", "mutex",
                                        lock_stack_depth};
constinit Event<Address, int> acquired{"lttng_ust_pthread:pthread_mutex_lock_acq", "mutex\0status"};
constinit StackEvent<Address, int> tried{"lttng_ust_pthread:pthread_mutex_trylock", "mutex\0status",
                                         lock_stack_depth};
constinit Event<Address, int> unlocked{"lttng_ust_pthread:pthread_mutex_unlock", "mutex\0status"};

constinit Next<int(pthread_mutex_t*)> next_lock{"pthread_mutex_lock"};
constinit Next<int(pthread_mutex_t*, const timespec*)> next_timedlock{"pthread_mutex_timedlock"};
constinit Next<int(pthread_mutex_t*, clockid_t, const timespec*)> next_clocklock{"pthread_mutex_clocklock"};
constinit Next<int(pthread_mutex_t*)> next_trylock{"pthread_mutex_trylock"};
constinit Next<int(pthread_mutex_t*)> next_unlock{"pthread_mutex_unlock"};

constinit Next<int(pthread_cond_t*, pthread_mutex_t*)> next_wait{"pthread_cond_wait", condition_version};
constinit Next<int(pthread_cond_t*, pthread_mutex_t*, const timespec*)> next_timedwait{
    "pthread_cond_timedwait", condition_version};
constinit Next<int(pthread_cond_t*, pthread_mutex_t*, clockid_t, const timespec*)> next_clockwait{
    "pthread_cond_clockwait"};

// libc's own calls from these to the former pass the helper by.
constinit Next<int(mtx_t*)> next_mtx_lock{"mtx_lock"};
constinit Next<int(mtx_t*, const timespec*)> next_mtx_timedlock{"mtx_timedlock"};
constinit Next<int(mtx_t*)> next_mtx_trylock{"mtx_trylock"};
constinit Next<int(mtx_t*)> next_mtx_unlock{"mtx_unlock"};
constinit Next<int(cnd_t*, mtx_t*)> next_cnd_wait{"cnd_wait"};
constinit Next<int(cnd_t*, mtx_t*, const timespec*)> next_cnd_timedwait{"cnd_timedwait"};

[[gnu::constructor]] void load_mutexes() {
    const furrow::runtime::TracersWork work;
    const furrow::os::ErrnoGuard keep_errno;
    take_over({next_lock.takeover(), next_timedlock.takeover(), next_clocklock.takeover(),
               next_trylock.takeover(), next_unlock.takeover(), next_wait.takeover(),
               next_timedwait.takeover(), next_clockwait.takeover(), next_mtx_lock.takeover(),
               next_mtx_timedlock.takeover(), next_mtx_trylock.takeover(), next_mtx_unlock.takeover(),
               next_cnd_wait.takeover(), next_cnd_timedwait.takeover()});
    announce(requested, acquired, tried, unlocked);
}

int error_of(const pthread_mutex_t* /*mutex*/, int result) noexcept { return result; }
int error_of(const mtx_t* /*mutex*/, int result) noexcept {
    return result == thrd_success    ? 0
           : result == thrd_busy     ? EBUSY
           : result == thrd_timedout ? ETIMEDOUT
                                     : EINVAL;
}

void note_if_shared(const Frame& /*caller*/, const mtx_t* /*mutex*/) noexcept {}
/// Relaxed: the kind does not change while the mutex is in use.
void note_if_shared(const Frame& caller, const pthread_mutex_t* mutex) noexcept {
    constexpr int process_shared = 128;  // glibc's PTHREAD_MUTEX_PSHARED_BIT
    if ((__atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & process_shared) != 0) [[unlikely]]
        note_shared_lock(place_of(caller), mutex);
}

template <typename Function, typename Mutex, typename... Rest>
int traced_lock(const Frame& caller, Function& next, Mutex* mutex, Rest... rest) {
    if (furrow_adapter_is_at_work) return next(mutex, rest...);
    note_if_shared(caller, mutex);
    requested(caller, mutex);
    const int result = next(mutex, rest...);
    acquired(place_of(caller), mutex, error_of(mutex, result));
    return result;
}

template <typename Function, typename Mutex>
int traced_trylock(const Frame& caller, Function& next, Mutex* mutex) {
    if (furrow_adapter_is_at_work) return next(mutex);
    note_if_shared(caller, mutex);
    const int result = next(mutex);
    tried(caller, mutex, error_of(mutex, result));
    return result;
}

template <typename Function, typename Mutex>
int traced_unlock(const void* caller, Function& next, Mutex* mutex) {
    const int result = next(mutex);
    if (!furrow_adapter_is_at_work) unlocked(caller, mutex, error_of(mutex, result));
    return result;
}

/// Not noexcept: a cancelled thread unwinds through it.
template <typename Function, typename Condition, typename Mutex, typename... Rest>
int traced_wait(const Frame& caller, Function& next, Condition* condition, Mutex* mutex, Rest... rest) {
    if (furrow_adapter_is_at_work) return next(condition, mutex, rest...);
    unlocked(place_of(caller), mutex, 0);
    lock_requested(caller, condition, LockKind::condition);
    const int result = next(condition, mutex, rest...);
    const int error = error_of(mutex, result);
    lock_answered(place_of(caller), condition, LockKind::condition, error);
    requested(caller, mutex);
    // After a deadline that is past or invalid, the thread has the mutex too.
    acquired(place_of(caller), mutex, error == ETIMEDOUT || error == EINVAL ? 0 : error);
    return result;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
    return traced_lock(callers_frame(), next_lock, mutex);
}

int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* deadline) noexcept {
    return traced_lock(callers_frame(), next_timedlock, mutex, deadline);
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* deadline) noexcept {
    return traced_lock(callers_frame(), next_clocklock, mutex, clock, deadline);
}

int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
    return traced_trylock(callers_frame(), next_trylock, mutex);
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
    return traced_unlock(__builtin_return_address(0), next_unlock, mutex);
}

int mtx_lock(mtx_t* mutex) { return traced_lock(callers_frame(), next_mtx_lock, mutex); }

int mtx_timedlock(mtx_t* mutex, const timespec* deadline) {
    return traced_lock(callers_frame(), next_mtx_timedlock, mutex, deadline);
}

int mtx_trylock(mtx_t* mutex) { return traced_trylock(callers_frame(), next_mtx_trylock, mutex); }

int mtx_unlock(mtx_t* mutex) { return traced_unlock(__builtin_return_address(0), next_mtx_unlock, mutex); }

int cnd_wait(cnd_t* condition, mtx_t* mutex) {
    return traced_wait(callers_frame(), next_cnd_wait, condition, mutex);
}

int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* deadline) {
    return traced_wait(callers_frame(), next_cnd_timedwait, condition, mutex, deadline);
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
    return traced_wait(callers_frame(), next_wait, condition, mutex);
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
    return traced_wait(callers_frame(), next_timedwait, condition, mutex, deadline);
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
    return traced_wait(callers_frame(), next_clockwait, condition, mutex, clock, deadline);
}
}
#pragma GCC visibility pop
