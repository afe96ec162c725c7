#pragma once

#include "os/errno_guard.hpp"
#include "preload/next.hpp"
#include "preload/stacks/stack_event.hpp"
#include "shm/profile_values.hpp"

// What the parts of libfurrow-profile.so share. It stands in front of libc's blocking calls, and records
// those that took long. None of its functions is noexcept unless libc's is: a cancelled thread unwinds
// through them.
namespace furrow::preload {

using shm::Awaited;

/// Nanoseconds. A shorter wait explains little, and would cost more than a few hundredths of itself to
/// record.
inline constexpr uint64_t shortest_wait = 100'000;

struct Wait {
    Awaited kind;
    /// The address of a lock.
    const void* object = nullptr;
    /// The id of the thread that held it at the start, or of the thread or process that is awaited; 0 if
    /// unknown.
    pid_t owner = 0;
    int descriptor = -1;
    /// In place of a descriptor.
    const char* name = nullptr;
    /// Only waits for other threads tell this.
    bool has_timed_out = false;
};

/// The time; 0 if no session wants waits.
uint64_t begin_wait() noexcept;
/// Keeps errno.
void record_wait(const Frame& caller, const Wait& wait, uint64_t duration) noexcept;

/// Returns what `call` does. `describe` gets that result, and is called only if the wait was long.
template <typename Call, typename Describe>
[[gnu::always_inline]] inline auto timed(const Frame& caller, const Call& call, const Describe& describe) {
    const uint64_t begin = begin_wait();
    const auto result = call();
    if (const uint64_t end = begin == 0 ? 0 : furrow_now(); end >= begin + shortest_wait) [[unlikely]]
        record_wait(caller, describe(result), end - begin);
    return result;
}

/// From a constructor, since a signal handler that is the first to call a function could not look it up.
template <typename... Functions>
void find_early(Functions&... functions) noexcept {
    const runtime::TracersWork work;
    const os::ErrnoGuard keep_errno;
    find_all(functions...);
    while (dlerror() != nullptr) continue;
}

/// Records that the calling thread is about to let others go on that wait for `object`.
void record_wake(const Frame& caller, const void* object) noexcept;

}  // namespace furrow::preload

/// Defines libc's function `name`. What follows are the members of its Wait, which may use the parameters and
/// the `result`. The definition has another name in C++, since libc's declarations vary with the build's
/// macros.
#define FURROW_BLOCKING(Result, name, parameters, arguments, ...)                                \
    namespace {                                                                                  \
    constinit furrow::preload::Next<Result parameters> next_##name{#name};                       \
    [[gnu::constructor]] void find_##name() { furrow::preload::find_early(next_##name); }        \
    }                                                                                            \
    extern "C" FURROW_VISIBLE Result profiled_##name parameters __asm__(#name);                  \
    Result profiled_##name parameters {                                                          \
        return furrow::preload::timed(                                                           \
            furrow::preload::callers_frame(), [&] { return next_##name arguments; },             \
            [&]([[maybe_unused]] Result result) { return furrow::preload::Wait{__VA_ARGS__}; }); \
    }
