#pragma once

#include "runtime/threads.hpp"

// The `perf:thread:*` contexts, read without keeping a descriptor in the program.
namespace furrow::runtime {

/// 0 if the counter cannot be opened. `type` and `config` are those of perf_event_attr. Async-signal-safe.
uint64_t read_thread_counter(ThreadState& thread, uint32_t type, uint64_t config) noexcept;

/// Only while the state's thread cannot be reading one.
void close_counters(ThreadState& thread) noexcept;

}  // namespace furrow::runtime
