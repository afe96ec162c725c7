#pragma once

#include <ctime>

#include "preload/hooks/machine.hpp"

// The traced calls that a thread is in. Return addresses are never replaced, so it is by the stack pointer
// that a hook knows which calls have ended. Only the thread and its signal handlers change its state.
namespace furrow::preload::hooks {

struct ThreadState : OpenCalls {
    /// For arguments whose entry is not written yet.
    uint64_t* held;
    uint32_t capacity;
    /// How many times over the thread is in code that a hook has called, and the stack of the outermost hook.
    uint32_t nesting;
    uint64_t nesting_stack;
    RunningCalls running;
};
inline constexpr size_t held_words = 16384;

/// Written before the code is patched that reads it.
struct Settings {
    /// Nanoseconds.
    uint64_t min_duration = 0;
    uint32_t max_depth = UINT32_MAX;
    bool has_under = false;
    /// Each attachment has its own.
    uint32_t epoch = 1;
    /// The vDSO's clock_gettime(); null if there is none.
    int (*read_clock)(clockid_t, timespec*) = nullptr;
};

extern FURROW_HIDDEN __thread ThreadState thread_state [[gnu::tls_model("initial-exec")]];
extern FURROW_HIDDEN Settings settings;

/// Brings the thread's state up to date, with room for one more call. Returns false if there is no memory.
bool make_room() noexcept;

/// Lets the recorder find the threads' open calls, in the children of fork() too. Call it once.
void offer_open_calls() noexcept;

/// Writes the entries that the shortest duration has held back, of calls that have begun by then.
void write_late_entries(uint64_t time = UINT64_MAX) noexcept;

}  // namespace furrow::preload::hooks

/// For libfurrow-limited-functions.so. `stack` and `place` are those of the instrumented function's call.
FURROW_API void furrow_hooks_enter(uint64_t function, uint64_t call_site, uint64_t stack, uint64_t place);
FURROW_API void furrow_hooks_leave(uint64_t function);
