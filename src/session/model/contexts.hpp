#pragma once

#include <string>
#include <vector>

#include "shm/layout.hpp"

// Contexts, by the names that users type.
namespace furrow::session {

/// The names of all contexts, except raw counters and application contexts, which users name themselves.
std::vector<std::string> context_names();

/// Leaves the result's `name` unset. Throws a UsageError unless there is such a context.
shm::ContextConfig parse_context(const std::string& name);

/// Appends `name`, or returns false if it is there. Throws if the machine lacks it or the list is full.
bool add_context(std::vector<std::string>& contexts, const std::string& name);

}  // namespace furrow::session
