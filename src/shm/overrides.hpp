#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>

#include "os/errno_guard.hpp"
#include "os/rseq.hpp"

// What plug-ins put in the place of the kernel's clock and CPU number. Null without one. Relaxed, both: they
// lead to code of the runtime, which is always there.
namespace furrow::shm {

inline constinit std::atomic<uint64_t (*)()> clock_override{nullptr};
inline constinit std::atomic<int (*)()> cpu_override{nullptr};

inline bool has_cpu_override() noexcept { return cpu_override.load(std::memory_order_relaxed) != nullptr; }

/// The CPU number to record for an event of the calling thread.
inline uint32_t cpu_number(const rseq* area) noexcept {
    int (*const plug_in)() = cpu_override.load(std::memory_order_relaxed);
    if (const uint32_t cpu = os::current_cpu(area); plug_in == nullptr && cpu <= INT32_MAX) return cpu;
    if (plug_in == nullptr && !os::may_make(os::Calls::cpu_number)) return 0;
    const os::ErrnoGuard keep_errno;
    return static_cast<uint32_t>(std::max(plug_in != nullptr ? plug_in() : sched_getcpu(), 0));
}

}  // namespace furrow::shm
