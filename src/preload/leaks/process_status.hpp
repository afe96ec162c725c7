#pragma once

#include "preload/leaks/kernel_calls.hpp"

namespace furrow::preload {

/// All is zero if /proc cannot be read.
struct Status {
    size_t threads = 0;
    /// Of seccomp. Before Linux 5.9 it is 1 for any number.
    size_t filters = 0;
};

[[gnu::noinline]] inline Status read_status(const char* path = "/proc/thread-self/status") noexcept {
    Status status;
    char buffer[512];
    ProcFile(path).for_each_line(buffer, [&](std::string_view line) {
        const std::string_view key = take_word(line, ':');
        if (key == "Threads") status.threads = number_of(take_word(line));
        if (key == "Seccomp") status.filters = take_word(line) != "0" ? 1 : 0;
        if (key == "Seccomp_filters") status.filters = number_of(take_word(line));
    });
    return status;
}

/// A filter cannot be read back. Those that the first process has too are a container's, which let programs
/// start others.
inline bool has_inherited_stricter_filter() noexcept {
    const size_t filters = read_status().filters;
    return filters != 0 && filters > read_status("/proc/1/status").filters;
}

}  // namespace furrow::preload
