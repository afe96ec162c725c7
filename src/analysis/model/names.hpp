#pragma once

#include "analysis/model/processes.hpp"

// What a timeline calls things. None of these is empty.
namespace furrow::analysis {

std::string display_name(const Process& process);
std::string display_name(const Thread& thread);

/// "shop 4121", or among several hosts "north: shop 4121".
std::string name_with_id(const Process& process);
std::string name_with_id(const Thread& thread);
/// The one, or "3 processes".
std::string name_with_id(const std::vector<const Process*>& processes);

}  // namespace furrow::analysis
