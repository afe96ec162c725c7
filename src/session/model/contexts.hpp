#pragma once

#include <string>
#include <vector>

#include "shm/layout.hpp"

// Contexts, by the names that users type.
namespace furrow::session {

/// All but those that users name themselves: raw counters and the application's.
std::vector<std::string> context_names();

/// Without its name. Throws a UsageError unless there is such a context.
shm::ContextConfig parse_context(const std::string& name);

/// Appends it, unless it is there. Throws if this machine cannot give it, or the list would be too long.
bool add_context(std::vector<std::string>& contexts, const std::string& name);

}  // namespace furrow::session
