#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <span>

namespace furrow::runtime {

/// The bits of the os::Calls that the library must not make under a seccomp filter. A call that would only
/// fail is a reason in two cases: the work of mremap() has to be done ahead, and a session is better kept
/// than left for one that cannot be joined. A program that the kernel would refuse forbids all of them.
uint32_t calls_forbidden_by(std::span<const sock_filter> program) noexcept;

}  // namespace furrow::runtime
