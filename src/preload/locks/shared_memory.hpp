#pragma once

#include <cstdint>

namespace furrow::preload {

/// A number for the byte at `address` that is the same in every process which has that memory mapped as
/// shared. 0 if it is not known to be shared. Async-signal-safe.
uint64_t shared_place(const void* address) noexcept;

}  // namespace furrow::preload
