#pragma once

#include "analysis/walk.hpp"

// What a timeline calls things. None of these is empty.
namespace furrow::exports {

std::string display_name(const analysis::Process& process);
std::string display_name(const analysis::Thread& thread);

/// "shop 4121".
std::string name_with_id(const analysis::Process& process);
std::string name_with_id(const analysis::Thread& thread);

/// "wait for queue_mutex", or with the address if it is no global variable.
std::string wait_name(analysis::Walk& walk, uint32_t lock);

}  // namespace furrow::exports
