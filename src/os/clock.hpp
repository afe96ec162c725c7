#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <ctime>

#include "os/sandbox.hpp"

namespace furrow::os {

// Durations and times are nanoseconds.
inline constexpr uint64_t microsecond = 1000;
inline constexpr uint64_t millisecond = 1000 * microsecond;
inline constexpr uint64_t second = 1000 * millisecond;

inline timespec to_timespec(uint64_t nanoseconds) noexcept {
    return {static_cast<time_t>(nanoseconds / second), static_cast<long>(nanoseconds % second)};
}

inline uint64_t read_clock(clockid_t clock) noexcept {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<uint64_t>(time.tv_sec) * second + static_cast<uint64_t>(time.tv_nsec);
}

inline uint64_t monotonic_now() noexcept { return read_clock(CLOCK_MONOTONIC); }

/// May return early. A futex, since nanosleep() is a cancellation point and one more call for a sandbox to
/// allow.
inline void sleep_for(uint64_t nanoseconds) noexcept {
    const timespec duration = to_timespec(nanoseconds);
    const uint32_t unchanging = 0;
    if (may_make(Calls::futex)) syscall(SYS_futex, &unchanging, FUTEX_WAIT_PRIVATE, 0, &duration, nullptr, 0);
}

#if defined(__x86_64__)

/// The kernel's name for the cycle counter, as a clock source.
inline constexpr const char* counter_clock_source = "tsc";

/// Not fenced: the processor may take the reading some tens of nanoseconds out of program order. The compiler
/// may not.
[[gnu::always_inline]] inline uint64_t read_counter() noexcept {
    uint64_t low = 0;
    uint64_t high = 0;
    asm volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
    return high << 32U | low;
}

inline void finish_earlier_instructions() noexcept { asm volatile("lfence" : : : "memory"); }

#elif defined(__aarch64__)

inline constexpr const char* counter_clock_source = "arch_sys_counter";

/// Without the barrier the architecture allows the reading to be taken any time earlier, even before an
/// earlier reading.
[[gnu::always_inline]] inline uint64_t read_counter() noexcept {
    uint64_t count = 0;
    asm volatile("isb\nmrs %0, cntvct_el0" : "=r"(count) : : "memory");
    return count;
}

inline void finish_earlier_instructions() noexcept { asm volatile("isb" : : : "memory"); }

#else
#error "Furrow supports x86-64 and AArch64"
#endif

inline uint64_t read_counter_in_order() noexcept {
    finish_earlier_instructions();
    const uint64_t count = read_counter();
    finish_earlier_instructions();
    return count;
}

}  // namespace furrow::os
