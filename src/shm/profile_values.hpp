#pragma once

#include <cstdint>

namespace furrow::shm {

/// What a blocked thread waits for. Traces hold these numbers, as the `kind` of a profile's waits.
enum class Awaited : uint8_t {
    other,
    mutex,
    rwlock,
    semaphore,
    condition,
    barrier,
    /// A lock or a condition of some other library than libc.
    futex,
    /// A file, a socket or a pipe.
    file,
    /// Any of several of those.
    poll,
    sleep,
    thread,
    child,
    signal,
    page_fault
};

/// In the order of Awaited.
inline constexpr const char* awaited_names[] = {"other",   "mutex", "rwlock", "semaphore", "condition",
                                                "barrier", "futex", "file",   "poll",      "sleep",
                                                "thread",  "child", "signal", "page_fault"};

/// Traces hold these numbers too. The state of a thread that has ended, or is no longer followed, is unknown.
enum class ThreadState : uint8_t { unknown, running, preempted, blocked };
inline constexpr const char* thread_state_names[] = {"unknown", "running", "preempted", "blocked"};

/// A frame of the sampler's stacks. With the top bit set, it is the number that a furrow_profile:binary event
/// has given to a file, and an offset from where that is loaded. Otherwise it is an address in the process.
struct SampledFrame {
    static constexpr uint64_t in_binary = uint64_t{1} << 63U;
    static constexpr unsigned offset_bits = 40;
    static constexpr uint32_t max_binaries = 1U << (63 - offset_bits);
    /// Stands for the frames that are left out of a deep stack, or could not be found.
    static constexpr uint64_t gap = 0;
    /// The innermost frame of a sample that was taken in the kernel.
    static constexpr uint64_t kernel = 1;

    static constexpr uint64_t of(uint32_t binary, uint64_t offset) noexcept {
        return in_binary | uint64_t{binary} << offset_bits | offset_of(offset);
    }
    static constexpr uint32_t binary_of(uint64_t frame) noexcept {
        return (frame & ~in_binary) >> offset_bits;
    }
    static constexpr uint64_t offset_of(uint64_t frame) noexcept {
        return frame & ((uint64_t{1} << offset_bits) - 1);
    }
};

}  // namespace furrow::shm
