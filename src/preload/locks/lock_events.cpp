#include "preload/locks/lock_events.hpp"

#include "os/errno_guard.hpp"
#include "preload/locks/shared_memory.hpp"

namespace furrow::preload {

constinit StackEvent<Address, LockKind> lock_requested{"furrow_locks:request", "lock\0kind",
                                                       lock_stack_depth};
constinit Event<Address, LockKind, int> lock_answered{"furrow_locks:result", "lock\0kind\0status"};
constinit StackEvent<Address, LockKind, int> lock_tried{"furrow_locks:attempt", "lock\0kind\0status",
                                                        lock_stack_depth};
constinit Event<Address> lock_released{"furrow_locks:release", "lock"};

namespace {

constinit Event<Address, Address> lock_shared{"furrow_locks:shared", "lock\0id"};

[[gnu::constructor]] void load_lock_events() {
    const runtime::TracersWork work;
    const os::ErrnoGuard keep_errno;
    prepare_unwinding();
    announce(lock_requested, lock_answered, lock_tried, lock_released, lock_shared);
}

}  // namespace

void note_shared_lock(const void* caller, const void* lock) noexcept {
    if (const uint64_t id = lock_shared.is_on() ? shared_place(lock) : 0)
        lock_shared(caller, lock, reinterpret_cast<Address>(id));
}

}  // namespace furrow::preload
