#pragma once

#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "os/errno_guard.hpp"

namespace furrow::runtime {

/// As the environment was at the first call, which the library's constructor makes.
inline bool is_debugging() noexcept {
    static const bool is_set = secure_getenv("FURROW_DEBUG") != nullptr;
    return is_set;
}

/// A line on standard error, if FURROW_DEBUG is set. The runtime prints nothing else.
[[gnu::format(printf, 1, 2)]] inline void debug(const char* format, ...) noexcept {
    if (!is_debugging()) return;
    const os::ErrnoGuard keep_errno;
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    char line[sizeof message + 32];
    const int length = std::snprintf(line, sizeof line, "libfurrow[%d]: %s\n", getpid(), message);
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line, static_cast<size_t>(length));
}

}  // namespace furrow::runtime
