#pragma once

#include "analysis/walk.hpp"

// What a timeline calls things. None of these is empty.
namespace furrow::exports {

std::string display_name(const analysis::Process& process);
std::string display_name(const analysis::Thread& thread);

/// "shop 4121", or among several hosts "north: shop 4121".
std::string name_with_id(const analysis::Process& process);
std::string name_with_id(const analysis::Thread& thread);
/// The one, or "3 processes".
std::string name_with_id(const std::vector<const analysis::Process*>& processes);

/// "queue_mutex", or "mutex 0x7f001a2b" if it is no global variable.
std::string lock_name(analysis::Walk& walk, uint32_t lock);

}  // namespace furrow::exports
