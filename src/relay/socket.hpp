#pragma once

#include <cstdint>
#include <string>

#include "os/descriptor.hpp"

namespace furrow::relay {

/// A TCP connection that never blocks. Throws an Error that has only the cause, if there is none by
/// `deadline`, which is on the monotonic clock.
os::Descriptor connect_to(const std::string& host, uint16_t port, uint64_t deadline);

}  // namespace furrow::relay
