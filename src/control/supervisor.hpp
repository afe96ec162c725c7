#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace furrow::control {

struct SupervisorOptions {
    std::optional<std::string> group;
    /// Replaces the pid files at LTTng's usual paths.
    std::optional<std::filesystem::path> pid_file;
    bool prefers_ctf_2 = false;
    /// For the server of Java's agents.
    std::optional<uint16_t> agent_port;
    std::function<void()> on_ready;
    std::function<void(const std::string&)> warn;
    /// Called at each check to restart other processes, such as watchers. Returns a message per failure.
    std::function<std::vector<std::string>()> revive_others;
    /// Called before the sessions are destroyed.
    std::function<void()> on_ending;
};

/// Restarts the collectors of the calling user's sessions as they end, until SIGTERM or SIGINT; then destroys
/// the sessions. Throws if there is a supervisor already.
void supervise(const SupervisorOptions& options);

}  // namespace furrow::control
