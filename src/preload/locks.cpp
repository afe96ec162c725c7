// liblttng-ust-pthread-wrapper.so: the operations on pthread mutexes. A lock with a deadline counts as a
// lock.

#include <pthread.h>

#include "preload/event.hpp"
#include "preload/next.hpp"
#include "runtime/for_helpers.hpp"

using namespace furrow::preload;

namespace {

constinit Event<Address> requested{"lttng_ust_pthread:pthread_mutex_lock_req", "mutex"};
constinit Event<Address, int> acquired{"lttng_ust_pthread:pthread_mutex_lock_acq", "mutex\0status"};
constinit Event<Address, int> tried{"lttng_ust_pthread:pthread_mutex_trylock", "mutex\0status"};
constinit Event<Address, int> unlocked{"lttng_ust_pthread:pthread_mutex_unlock", "mutex\0status"};

constinit Next<int(pthread_mutex_t*)> next_lock{"pthread_mutex_lock"};
constinit Next<int(pthread_mutex_t*, const timespec*)> next_timedlock{"pthread_mutex_timedlock"};
constinit Next<int(pthread_mutex_t*, clockid_t, const timespec*)> next_clocklock{"pthread_mutex_clocklock"};
constinit Next<int(pthread_mutex_t*)> next_trylock{"pthread_mutex_trylock"};
constinit Next<int(pthread_mutex_t*)> next_unlock{"pthread_mutex_unlock"};

[[gnu::constructor]] void load() {
    find_all(next_lock, next_timedlock, next_clocklock, next_trylock, next_unlock);
    announce(requested, acquired, tried, unlocked);
}

template <typename Function, typename... Rest>
int traced_lock(const void* caller, Function& next, pthread_mutex_t* mutex, Rest... rest) {
    if (furrow_adapter_is_at_work) return next(mutex, rest...);
    requested(caller, mutex);
    const int status = next(mutex, rest...);
    acquired(caller, mutex, status);
    return status;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
    return traced_lock(__builtin_return_address(0), next_lock, mutex);
}

int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* deadline) noexcept {
    return traced_lock(__builtin_return_address(0), next_timedlock, mutex, deadline);
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* deadline) noexcept {
    return traced_lock(__builtin_return_address(0), next_clocklock, mutex, clock, deadline);
}

int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
    const int status = next_trylock(mutex);
    if (!furrow_adapter_is_at_work) tried(__builtin_return_address(0), mutex, status);
    return status;
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
    const int status = next_unlock(mutex);
    if (!furrow_adapter_is_at_work) unlocked(__builtin_return_address(0), mutex, status);
    return status;
}
}
#pragma GCC visibility pop
