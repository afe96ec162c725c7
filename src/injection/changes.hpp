#pragma once

#include "injection/areas.hpp"

// Changes a process's code, and changes it back. The process goes on correctly wherever either is cut off.
namespace furrow::injection {

/// For code that no thread can be in, or get to meanwhile.
void change_idle_code(const remote::Process& process, const Preparation& preparation,
                      patching::Findings& findings);

/// Stops all threads meanwhile. Throws an Error if it cannot.
void change_running_code(const remote::Process& process, const Preparation& preparation,
                         patching::Findings& findings);

/// Undoes the changes of all active areas, whichever recorder has made them.
void restore_code(const remote::Process& process, uint64_t guest);

}  // namespace furrow::injection
