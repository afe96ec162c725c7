#pragma once

#include <string>

namespace furrow::relay {

/// Starts `program`, an lttng-relayd, on loopback's default ports, unless something listens there. Throws an
/// Error if it cannot.
void ensure_local_relay(const std::string& program);

}  // namespace furrow::relay
