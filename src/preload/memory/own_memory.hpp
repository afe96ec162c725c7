#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <span>

#include "os/errno_guard.hpp"
#include "os/sandbox.hpp"
#include "runtime/for_helpers.hpp"

// The memory of the helper's tables. It bypasses mmap(), in front of which the helper stands itself.
namespace furrow::preload {

inline bool sandbox_allows(os::Calls group) noexcept { return furrow_adapter_may_make(os::bit_of(group)); }

/// Zeroed. Null if there is none, or if a sandbox forbids it. Keeps errno.
inline void* map_own_memory(size_t size, int sharing = MAP_PRIVATE) noexcept {
    if (!sandbox_allows(os::Calls::mapping)) return nullptr;
    const os::ErrnoGuard keep_errno;
    const long start =
        syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == -1 ? nullptr : reinterpret_cast<void*>(start);
}

inline void unmap_own_memory(void* start, size_t size) noexcept { syscall(SYS_munmap, start, size); }

/// Gives `slot` a zeroed Table unless it has one, and returns that. Null if there is no memory. Relaxed: the
/// kernel has zeroed the memory before any thread can know its address.
template <typename Table>
[[gnu::noinline]] Table* supply(std::atomic<Table*>& slot) noexcept {
    auto* const fresh = static_cast<Table*>(map_own_memory(sizeof(Table)));
    Table* other = nullptr;
    if (fresh == nullptr || slot.compare_exchange_strong(other, fresh, std::memory_order_relaxed))
        return fresh;
    unmap_own_memory(fresh, sizeof(Table));
    return other;
}

}  // namespace furrow::preload
