#pragma once

#include <map>

#include "os/directory.hpp"
#include "session/model/definition.hpp"

namespace furrow::control {

/// The buffers that one user or process has in one channel.
struct BufferUsage {
    /// Such as "user 1000" or "process 4711".
    std::string owner;
    /// In bytes, like the rest. The fullest lane's events that the collector has not read.
    uint64_t unread = 0;
    uint64_t memory = 0;
    /// By the number of each lane in use. Those from the number of CPUs on are spare lanes.
    std::map<uint32_t, uint64_t> lane_memory = {};
};

/// Indexed by channel. It reads the files, and needs no collector. Only the session's owner gets any result.
std::vector<std::vector<BufferUsage>> measure_buffers(const os::Directory& session);

}  // namespace furrow::control
