#pragma once

#include <span>

#include "runtime/vector.hpp"

// Reads folders, and the small files of /proc, without the program's allocator.
namespace furrow::runtime {

/// A folder's entries, each with a null byte. They are read all at once, so that joining a session needs only
/// one free descriptor. Under the runtime's lock.
Vector<char> read_names(const char* path) noexcept;

/// Reads a file of one line, and puts a null byte in place of its line end. False if it cannot, as in a
/// sandbox. Async-signal-safe, and no point of cancellation.
bool read_line(const char* path, std::span<char> line) noexcept;

}  // namespace furrow::runtime
