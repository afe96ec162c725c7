#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <span>

namespace furrow::runtime {

/// The bits of the os::Calls that the library must not make under a seccomp filter. A call that would only
/// fail is no reason, since every caller copes with that; the exception is mremap(), whose work has to be
/// done ahead. A program that the kernel would refuse forbids all of them.
uint32_t calls_forbidden_by(std::span<const sock_filter> program) noexcept;

}  // namespace furrow::runtime
