#pragma once

#include <array>

#include "runtime/redirection.hpp"

namespace furrow::runtime {

/// Stand in front of the functions of libc that name a thread, replace the program, or learn of a
/// child's death, so that the trace shows it.
std::array<Redirection, 15> lifetime_redirections() noexcept;

}  // namespace furrow::runtime
