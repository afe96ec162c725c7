#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <span>

#include "os/sandbox.hpp"
#include "runtime/vector.hpp"

// Reads folders, and the small files of /proc, without the program's allocator.
namespace furrow::runtime {

/// A folder's entries, each with a null byte. They are read all at once, so that joining a session needs only
/// one free descriptor. Under the runtime's lock.
Vector<char> read_names(const char* path) noexcept;

/// Calls `visit` with the first 47 bytes of each line, and a null byte. It reads nothing in a sandbox that
/// forbids it. Async-signal-safe, and no point of cancellation.
template <typename Visit>
void for_each_line(const char* path, Visit visit) noexcept {
    const long file = os::may_make(os::Calls::reading_files)
                          ? syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC)
                          : -1;
    if (file < 0) return;
    char bytes[256];
    char line[48];
    size_t length = 0;
    for (long size = 0; (size = syscall(SYS_read, file, bytes, sizeof bytes)) > 0;) {
        for (const char letter : std::span(bytes, static_cast<size_t>(size))) {
            if (letter == '\n') {
                line[std::exchange(length, 0)] = '\0';
                visit(line);
            } else if (length + 1 < sizeof line) {
                line[length++] = letter;
            }
        }
    }
    syscall(SYS_close, file);
}

/// Reads a file of one short line. False if it cannot.
bool read_line(const char* path, std::span<char> line) noexcept;

}  // namespace furrow::runtime
