#pragma once

// The thread that waits at the doorbells, and applies the sessions' changes to a running program.
namespace furrow::runtime {

/// Joins the sessions before it returns, and starts the thread if the environment allows. Call it when the
/// library is loaded, and in a forked child. `can_start_thread` is false where libc is in no state for that.
void start_listening(bool can_start_thread) noexcept;

/// In a forked child, which has neither the thread nor its doorbells.
void forget_listener_after_fork() noexcept;

/// Under the runtime's lock.
void wake_listener() noexcept;

}  // namespace furrow::runtime
