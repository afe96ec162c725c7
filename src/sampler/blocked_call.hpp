#pragma once

#include <optional>
#include <string>

#include "sampler/kernel_events.hpp"
#include "shm/profile_values.hpp"

namespace furrow::sampler {

/// What /proc shows of a thread that is blocked. Looking does not disturb it.
struct BlockedCall {
    shm::Awaited kind = shm::Awaited::other;
    /// The address of a futex.
    uint64_t object = 0;
    /// If that is one of glibc's mutexes, the thread that holds it.
    pid_t owner = 0;
    /// Of a file.
    std::string target = {};
    /// It has no frame pointer, and its stack is in the caller's buffer.
    ThreadImage image = {};
};

/// Nothing if the thread is running, or this process may not look into it.
std::optional<BlockedCall> look_at_blocked(pid_t process, pid_t thread, std::vector<std::byte>& stack);

}  // namespace furrow::sampler
