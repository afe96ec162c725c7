#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace furrow::session {

struct SupervisorOptions {
    std::optional<std::string> group;
    /// In place of LTTng's usual ones.
    std::optional<std::filesystem::path> pid_file;
    std::function<void()> on_ready;
    std::function<void(const std::string&)> warn;
};

/// Restarts the collectors of the calling user's sessions as they end, until SIGTERM or SIGINT; then destroys
/// the sessions. Throws if there is a supervisor already.
void supervise(const SupervisorOptions& options);

}  // namespace furrow::session
