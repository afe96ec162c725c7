#pragma once

#include "runtime/for_helpers.hpp"
#include "runtime/redirection.hpp"

// What the runtime does for `furrow record --pid`, which loads helpers into a process that is already
// running.
namespace furrow::runtime {

/// Whether a recorder has ever attached. Its helpers record addresses and tell of libraries, but came too
/// late to say so by defining a symbol.
bool has_late_helpers() noexcept;
bool has_late_memory_helper() noexcept;

/// Keeps them for furrow_adapter_resume_takeovers(). They come from `list`.
void note_takeovers(const void* helper, std::span<const Redirection> redirections,
                    std::span<const furrow_takeover> list) noexcept;

}  // namespace furrow::runtime
