#pragma once

#include <sys/user.h>

#include "remote/process.hpp"

// A stop ends a blocking write() that has moved some of its bytes, and many programs never look at the count.
namespace furrow::remote {

/// If the thread has just come back from such a transfer, changes `registers` so that it transfers the rest
/// and returns the sum, and returns true. It needs no tracer for that. A signal handler ends it, as it would
/// have.
bool resume_transfer(const Process& process, user_regs_struct& registers);

/// Those with which a thread that is transferring the rest will return to the program; or else its own.
user_regs_struct registers_after_transfer(const Process& process, user_regs_struct registers);

}  // namespace furrow::remote
