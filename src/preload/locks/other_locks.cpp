// A part of liblttng-ust-pthread-wrapper.so: read-write locks, spin locks and semaphores.

#include <pthread.h>
#include <semaphore.h>

#include <cerrno>
#include <cstring>

#include "os/errno_guard.hpp"
#include "preload/locks/lock_events.hpp"
#include "preload/next.hpp"

using namespace furrow::preload;

namespace {

constinit Next<int(pthread_rwlock_t*)> next_rdlock{"pthread_rwlock_rdlock"};
constinit Next<int(pthread_rwlock_t*, const timespec*)> next_timedrdlock{"pthread_rwlock_timedrdlock"};
constinit Next<int(pthread_rwlock_t*, clockid_t, const timespec*)> next_clockrdlock{
    "pthread_rwlock_clockrdlock"};
constinit Next<int(pthread_rwlock_t*)> next_tryrdlock{"pthread_rwlock_tryrdlock"};
constinit Next<int(pthread_rwlock_t*)> next_wrlock{"pthread_rwlock_wrlock"};
constinit Next<int(pthread_rwlock_t*, const timespec*)> next_timedwrlock{"pthread_rwlock_timedwrlock"};
constinit Next<int(pthread_rwlock_t*, clockid_t, const timespec*)> next_clockwrlock{
    "pthread_rwlock_clockwrlock"};
constinit Next<int(pthread_rwlock_t*)> next_trywrlock{"pthread_rwlock_trywrlock"};
constinit Next<int(pthread_rwlock_t*)> next_rwlock_unlock{"pthread_rwlock_unlock"};
constinit Next<int(pthread_spinlock_t*)> next_spin_lock{"pthread_spin_lock"};
constinit Next<int(pthread_spinlock_t*)> next_spin_trylock{"pthread_spin_trylock"};
constinit Next<int(pthread_spinlock_t*)> next_spin_unlock{"pthread_spin_unlock"};
constinit Next<int(sem_t*)> next_sem_wait{"sem_wait"};
constinit Next<int(sem_t*, const timespec*)> next_sem_timedwait{"sem_timedwait"};
constinit Next<int(sem_t*, clockid_t, const timespec*)> next_sem_clockwait{"sem_clockwait"};
constinit Next<int(sem_t*)> next_sem_trywait{"sem_trywait"};
constinit Next<int(sem_t*)> next_sem_post{"sem_post"};
constinit Next<int(pthread_spinlock_t*, int)> next_spin_init{"pthread_spin_init"};

/// A spin lock does not say whether it is shared. Relaxed: it is set before such a lock is used.
constinit std::atomic<bool> has_shared_spin_locks{false};

[[gnu::constructor]] void load_other_locks() {
    const furrow::runtime::TracersWork work;
    const furrow::os::ErrnoGuard keep_errno;
    take_over({next_rdlock.takeover(), next_timedrdlock.takeover(), next_clockrdlock.takeover(),
               next_tryrdlock.takeover(), next_wrlock.takeover(), next_timedwrlock.takeover(),
               next_clockwrlock.takeover(), next_trywrlock.takeover(), next_rwlock_unlock.takeover(),
               next_spin_lock.takeover(), next_spin_trylock.takeover(), next_spin_unlock.takeover(),
               next_sem_wait.takeover(), next_sem_timedwait.takeover(), next_sem_clockwait.takeover(),
               next_sem_trywait.takeover(), next_sem_post.takeover(), next_spin_init.takeover()});
}

bool may_be_shared(const pthread_rwlock_t* lock) noexcept { return lock->__data.__shared != 0; }
bool may_be_shared(const pthread_spinlock_t* /*lock*/) noexcept {
    return has_shared_spin_locks.load(std::memory_order_relaxed);
}
/// glibc keeps the flag of the futex after a word of 64 bits.
bool may_be_shared(const sem_t* lock) noexcept {
    int flag = 0;
    std::memcpy(&flag, lock->__size + sizeof(uint64_t), sizeof flag);
    return flag != 0;
}

/// The lock's address, for its events.
template <typename Lock>
Address introduce(const void* caller, Lock* lock) noexcept {
    const void* address = const_cast<std::remove_volatile_t<Lock>*>(lock);
    if (may_be_shared(lock)) [[unlikely]]
        note_shared_lock(caller, address);
    return address;
}

/// The functions of semaphores return -1.
int error_of(int result) noexcept { return result < 0 ? errno : result; }

/// Not noexcept: a cancelled thread unwinds through it.
template <typename Function, typename Lock, typename... Rest>
int traced_acquire(const Frame& caller, LockKind kind, Function& next, Lock* lock, Rest... rest) {
    if (furrow_adapter_is_at_work) return next(lock, rest...);
    const Address address = introduce(place_of(caller), lock);
    lock_requested(caller, address, kind);
    const int result = next(lock, rest...);
    lock_answered(place_of(caller), address, kind, error_of(result));
    return result;
}

template <typename Function, typename Lock>
int traced_attempt(const Frame& caller, LockKind kind, Function& next, Lock* lock) {
    if (furrow_adapter_is_at_work) return next(lock);
    const Address address = introduce(place_of(caller), lock);
    const int result = next(lock);
    lock_tried(caller, address, kind, error_of(result));
    return result;
}

template <typename Function, typename Lock>
int traced_release(const void* caller, Function& next, Lock* lock) {
    if (!furrow_adapter_is_at_work) lock_released(caller, introduce(caller, lock));
    return next(lock);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
    return traced_acquire(callers_frame(), LockKind::read, next_rdlock, lock);
}

int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock, const timespec* deadline) noexcept {
    return traced_acquire(callers_frame(), LockKind::read, next_timedrdlock, lock, deadline);
}

int pthread_rwlock_clockrdlock(pthread_rwlock_t* lock, clockid_t clock, const timespec* deadline) noexcept {
    return traced_acquire(callers_frame(), LockKind::read, next_clockrdlock, lock, clock, deadline);
}

int pthread_rwlock_tryrdlock(pthread_rwlock_t* lock) noexcept {
    return traced_attempt(callers_frame(), LockKind::read, next_tryrdlock, lock);
}

int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
    return traced_acquire(callers_frame(), LockKind::write, next_wrlock, lock);
}

int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock, const timespec* deadline) noexcept {
    return traced_acquire(callers_frame(), LockKind::write, next_timedwrlock, lock, deadline);
}

int pthread_rwlock_clockwrlock(pthread_rwlock_t* lock, clockid_t clock, const timespec* deadline) noexcept {
    return traced_acquire(callers_frame(), LockKind::write, next_clockwrlock, lock, clock, deadline);
}

int pthread_rwlock_trywrlock(pthread_rwlock_t* lock) noexcept {
    return traced_attempt(callers_frame(), LockKind::write, next_trywrlock, lock);
}

int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
    return traced_release(__builtin_return_address(0), next_rwlock_unlock, lock);
}

int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
    return traced_acquire(callers_frame(), LockKind::spin, next_spin_lock, lock);
}

int pthread_spin_trylock(pthread_spinlock_t* lock) noexcept {
    return traced_attempt(callers_frame(), LockKind::spin, next_spin_trylock, lock);
}

int pthread_spin_unlock(pthread_spinlock_t* lock) noexcept {
    return traced_release(__builtin_return_address(0), next_spin_unlock, lock);
}

int sem_wait(sem_t* lock) {
    return traced_acquire(callers_frame(), LockKind::semaphore, next_sem_wait, lock);
}

int sem_timedwait(sem_t* lock, const timespec* deadline) {
    return traced_acquire(callers_frame(), LockKind::semaphore, next_sem_timedwait, lock, deadline);
}

int sem_clockwait(sem_t* lock, clockid_t clock, const timespec* deadline) {
    return traced_acquire(callers_frame(), LockKind::semaphore, next_sem_clockwait, lock, clock, deadline);
}

int sem_trywait(sem_t* lock) noexcept {
    return traced_attempt(callers_frame(), LockKind::semaphore, next_sem_trywait, lock);
}

int sem_post(sem_t* lock) noexcept {
    return traced_release(__builtin_return_address(0), next_sem_post, lock);
}

int pthread_spin_init(pthread_spinlock_t* lock, int sharing) noexcept {
    if (sharing == PTHREAD_PROCESS_SHARED) has_shared_spin_locks.store(true, std::memory_order_relaxed);
    return next_spin_init(lock, sharing);
}
}
#pragma GCC visibility pop
