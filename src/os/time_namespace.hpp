#pragma once

#include <fcntl.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "os/clock.hpp"
#include "os/descriptor.hpp"

// A time namespace shifts CLOCK_MONOTONIC. Processes that share readings take them without the shift.
namespace furrow::os {

/// Nanoseconds by which this process's clock is ahead of the host's. Relaxed: it changes only while the
/// process has one thread.
inline constinit std::atomic<int64_t> time_namespace_offset{0};

/// `path` is a process's timens_offsets. The format is that of time_namespaces(7): "monotonic SECONDS
/// NANOSECONDS" comes first.
inline std::optional<int64_t> time_namespace_offset_in(const char* path) noexcept {
    const Descriptor file(open(path, O_RDONLY | O_CLOEXEC));
    char text[128] = {};
    if (!file || read(file.get(), text, sizeof text - 1) <= 0) return std::nullopt;
    char* rest = text + std::strcspn(text, " ");
    const int64_t seconds = std::strtoll(rest, &rest, 10);
    return seconds * static_cast<int64_t>(second) + std::strtoll(rest, nullptr, 10);
}

/// Call when the process starts, and after it has entered a namespace.
inline void read_time_namespace_offset() noexcept {
    if (const std::optional<int64_t> offset = time_namespace_offset_in("/proc/self/timens_offsets"))
        time_namespace_offset.store(*offset, std::memory_order_relaxed);
}

inline uint64_t host_monotonic_now() noexcept {
    return monotonic_now() - static_cast<uint64_t>(time_namespace_offset.load(std::memory_order_relaxed));
}

}  // namespace furrow::os
