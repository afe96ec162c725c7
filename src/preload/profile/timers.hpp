#pragma once

// What the other parts of libfurrow-profile.so need of its timers. All of it is async-signal-safe.
namespace furrow::preload {

/// Whether timers take the samples of this process.
bool has_timers() noexcept;
bool has_own_timer() noexcept;
/// For good, in all threads. Returns false if there were none.
bool stop_timers() noexcept;
/// Stops or restarts the calling thread's timer, whose ticks are not `wanted` for now.
void set_own_timer(bool wanted) noexcept;
/// Makes a stack of the helper's own the calling thread's signal stack, unless it has one.
bool provide_signal_stack() noexcept;

/// Where timers take the samples: records how much processor time the calling thread has had.
void record_usage() noexcept;

}  // namespace furrow::preload
