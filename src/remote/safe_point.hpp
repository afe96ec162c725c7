#pragma once

#include "remote/stacks.hpp"

namespace furrow::remote {

/// Stops a thread where it holds no lock of the allocator, the loader or Furrow, so that it can call
/// dlopen(). Only within as_tracer(). Throws an Error if none gets to such a place soon.
Tracee stop_at_safe_point(const Process& process);

}  // namespace furrow::remote
