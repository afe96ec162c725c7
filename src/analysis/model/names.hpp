#pragma once

#include "analysis/model/processes.hpp"

// The names that reports and exports show for processes and threads. None is empty.
namespace furrow::analysis {

std::string display_name(const Process& process);
std::string display_name(const Thread& thread);

/// "shop 4121", or among several hosts "north: shop 4121".
std::string name_with_id(const Process& process);
std::string name_with_id(const Thread& thread);
/// The name of the only process, or else "3 processes".
std::string name_with_id(const std::vector<const Process*>& processes);

}  // namespace furrow::analysis
