#pragma once

#include <cstdint>
#include <string>

#include "os/descriptor.hpp"

namespace furrow::relay {

/// Opens a non-blocking TCP connection. Throws an Error with the bare cause if that has not succeeded by
/// `deadline`, which is on the monotonic clock.
os::Descriptor connect_to(const std::string& host, uint16_t port, uint64_t deadline);

}  // namespace furrow::relay
