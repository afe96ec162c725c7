#pragma once

#include <span>

// Puts functions of the runtime in front of libc's.
//
// Exporting the same names would work only where libfurrow.so comes before libc in the loader's search, which
// it does not as the dependency of another library, as in every program built against LTTng, nor after
// dlopen(). So this changes the addresses that the loader has stored in the objects that are loaded, and the
// process's own copy of libc's symbol table, from which it takes all later ones. No code is changed.
namespace furrow::runtime {

struct Redirection {
    const char* name;
    void* replacement;
    /// Gets libc's function before any call can reach the replacement.
    void** original;
};

/// Calls from libc itself and from libfurrow.so stay as they are, and so does memory that cannot be written.
void redirect_libc(std::span<const Redirection> redirections) noexcept;

/// The same for any library's functions, and also for its own calls of them. Only libfurrow.so and the
/// library that has the address `helper` stay as they are. With each pair swapped, it undoes that.
void rebind(std::span<const Redirection> redirections, const void* helper) noexcept;

bool are_in_same_object(const void* first, const void* second) noexcept;

/// Only libfurrow.a has it: see static/watchers.hpp.
[[gnu::weak, gnu::visibility("hidden")]] void keep_for_static_program(
    std::span<const Redirection> redirections) noexcept;

}  // namespace furrow::runtime
