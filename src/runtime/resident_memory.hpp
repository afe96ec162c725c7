#pragma once

#include "runtime/event_types.hpp"

// Samples of how much of the process is in RAM, for the helper that records allocations.
namespace furrow::runtime {

/// Under the runtime's lock, once there is a session.
void declare_resident_memory(EventTypes& types) noexcept;
/// `is_last` after the program's last exit handler. It keeps errno and takes no lock.
void sample_memory(bool is_last) noexcept;

}  // namespace furrow::runtime
