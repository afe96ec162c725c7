#pragma once

#include <span>

#include "remote/process.hpp"

namespace furrow::remote {

/// Opens a process that is to load a library and open the `shared` paths. Throws an Error that says what
/// forbids it, and what to do.
Process open_for_control(pid_t id, std::span<const std::filesystem::path> shared);

/// Why this process may not trace one of its own user's, and what to do.
std::string explain_refusal(pid_t id, int error);

}  // namespace furrow::remote
