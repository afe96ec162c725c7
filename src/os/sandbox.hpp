#pragma once

#include <atomic>
#include <cstdint>

// Which system calls the library may still make in a program that has installed a seccomp filter.
// runtime/seccomp.cpp lists the calls of each group.
namespace furrow::os {

enum class Calls : uint32_t {
    futex = 1U << 0U,
    futex_update = 1U << 1U,
    ids = 1U << 2U,
    mapping = 1U << 3U,
    remapping = 1U << 4U,
    protection = 1U << 5U,
    advice = 1U << 6U,
    locking = 1U << 7U,
    liveness = 1U << 8U,
    barrier = 1U << 9U,
    thread_facts = 1U << 10U,
    counters = 1U << 11U,
    reading_files = 1U << 12U,
    joining_sessions = 1U << 13U,
    running_thread = 1U << 14U,
    futex_read = 1U << 15U,
    sequences = 1U << 16U,
    /// Not a call: seccomp's strict mode also takes away the cycle counter, which every clock reads.
    clock = 1U << 17U,
    capabilities = 1U << 18U,
    profiling = 1U << 19U,
    cpu_number = 1U << 20U,
    patching = 1U << 21U,
    checking_leaks = 1U << 22U,
    stopping_threads = 1U << 23U,
    rewriting_code = 1U << 24U,
};

/// The groups that a filter of any of the program's threads punishes. Relaxed: the bits are set before the
/// system call that installs the filter, and the kernel orders that with the other threads' calls.
inline constinit std::atomic<uint32_t> forbidden_calls{0};

/// Those of them that come from filters for all threads. Relaxed, for the same reason.
inline constinit std::atomic<uint32_t> calls_forbidden_to_all{0};

/// The groups that the calling thread may use although another thread's own filter punishes them. A thread
/// inherits the filters of its creator, and only for the main thread and the listener is that known.
inline constinit thread_local uint32_t exempt_calls [[gnu::tls_model("initial-exec")]] = 0;

constexpr uint32_t bit_of(Calls group) noexcept { return static_cast<uint32_t>(group); }

inline bool is_forbidden_to_any(Calls group) noexcept {
    return (forbidden_calls.load(std::memory_order_relaxed) & bit_of(group)) != 0;
}

/// The groups that the calling thread must not use.
inline uint32_t own_forbidden_calls() noexcept {
    return (forbidden_calls.load(std::memory_order_relaxed) & ~exempt_calls) |
           calls_forbidden_to_all.load(std::memory_order_relaxed);
}

inline bool may_make(Calls group) noexcept {
    return !is_forbidden_to_any(group) || (own_forbidden_calls() & bit_of(group)) == 0;
}

/// For the only thread of a forked child, which has left the other threads' filters behind.
inline void forget_others_filters() noexcept {
    const uint32_t own = own_forbidden_calls();
    forbidden_calls.store(own, std::memory_order_relaxed);
    exempt_calls = ~own;
}

}  // namespace furrow::os
