// liblttng-ust-pthread-wrapper.so: the operations on pthread mutexes. A lock with a deadline counts as a
// lock, and a wait on a condition variable as an unlock and a lock.

#include <pthread.h>

#include <cerrno>

#include "os/errno_guard.hpp"
#include "preload/next.hpp"
#include "preload/stacks/stack_event.hpp"
#include "runtime/for_helpers.hpp"

using namespace furrow::preload;

namespace {

/// Enough to get out of std::scoped_lock or std::condition_variable where nothing is inlined.
constexpr size_t stack_depth = 10;

constinit StackEvent<Address> requested{"lttng_ust_pthread:pthread_mutex_lock_req", "mutex", stack_depth};
constinit Event<Address, int> acquired{"lttng_ust_pthread:pthread_mutex_lock_acq", "mutex\0status"};
constinit StackEvent<Address, int> tried{"lttng_ust_pthread:pthread_mutex_trylock", "mutex\0status",
                                         stack_depth};
constinit Event<Address, int> unlocked{"lttng_ust_pthread:pthread_mutex_unlock", "mutex\0status"};

constinit Next<int(pthread_mutex_t*)> next_lock{"pthread_mutex_lock"};
constinit Next<int(pthread_mutex_t*, const timespec*)> next_timedlock{"pthread_mutex_timedlock"};
constinit Next<int(pthread_mutex_t*, clockid_t, const timespec*)> next_clocklock{"pthread_mutex_clocklock"};
constinit Next<int(pthread_mutex_t*)> next_trylock{"pthread_mutex_trylock"};
constinit Next<int(pthread_mutex_t*)> next_unlock{"pthread_mutex_unlock"};

#if defined(__x86_64__)
constexpr const char* condition_version = "GLIBC_2.3.2";
#else
constexpr const char* condition_version = nullptr;
#endif
constinit Next<int(pthread_cond_t*, pthread_mutex_t*)> next_wait{"pthread_cond_wait", condition_version};
constinit Next<int(pthread_cond_t*, pthread_mutex_t*, const timespec*)> next_timedwait{
    "pthread_cond_timedwait", condition_version};
constinit Next<int(pthread_cond_t*, pthread_mutex_t*, clockid_t, const timespec*)> next_clockwait{
    "pthread_cond_clockwait"};

[[gnu::constructor]] void load() {
    const furrow::runtime::TracersWork work;
    const furrow::os::ErrnoGuard keep_errno;
    find_all(next_lock, next_timedlock, next_clocklock, next_trylock, next_unlock, next_wait, next_timedwait,
             next_clockwait);
    prepare_unwinding();
    announce(requested, acquired, tried, unlocked);
}

Address place_of(const Frame& caller) noexcept { return reinterpret_cast<Address>(caller.return_address); }

template <typename Function, typename... Rest>
int traced_lock(const Frame& caller, Function& next, pthread_mutex_t* mutex, Rest... rest) {
    if (furrow_adapter_is_at_work) return next(mutex, rest...);
    requested(caller, mutex);
    const int status = next(mutex, rest...);
    acquired(place_of(caller), mutex, status);
    return status;
}

/// Not noexcept: a cancelled thread unwinds through it.
template <typename Function, typename... Rest>
int traced_wait(const Frame& caller, Function& next, pthread_cond_t* condition, pthread_mutex_t* mutex,
                Rest... rest) {
    if (furrow_adapter_is_at_work) return next(condition, mutex, rest...);
    unlocked(place_of(caller), mutex, 0);
    const int status = next(condition, mutex, rest...);
    requested(caller, mutex);
    // After a deadline that is past or invalid, the thread has the mutex too.
    acquired(place_of(caller), mutex, status == ETIMEDOUT || status == EINVAL ? 0 : status);
    return status;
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
    const int status = next_trylock(mutex);
    if (!furrow_adapter_is_at_work) tried(callers_frame(), mutex, status);
    return status;
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
    const int status = next_unlock(mutex);
    if (!furrow_adapter_is_at_work) unlocked(__builtin_return_address(0), mutex, status);
    return status;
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
