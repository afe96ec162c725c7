#pragma once

#include <optional>

#include "os/directory.hpp"

// The sessions of the run directories, by name.
namespace furrow::session {

/// Starts the names of the entries that are triggers.
inline constexpr std::string_view trigger_prefix = ".trigger-";

/// Starts those of links to the session of a recording that has attached to a process.
inline constexpr std::string_view invitation_prefix = ".invitation-";

struct SessionEntry {
    std::filesystem::path run_directory;
    std::string name;
    bool is_own = true;

    std::filesystem::path path() const { return run_directory / "sessions" / name; }
};

/// The calling user's sessions, then those of root's that they may control.
std::vector<SessionEntry> list_sessions();

/// Without a name, the current session. Throws if there is none such.
SessionEntry find_session(const std::optional<std::string>& name);

/// Deletes all of a session's files, including those under --shm-path.
void remove_session(const SessionEntry& session);

/// Opens `sessions`, creating it and the doorbell if need be. Removes the leftovers of killed commands.
os::Directory open_sessions_folder(const os::Directory& run_directory);
/// A random hidden name for a short-lived entry of the sessions folder.
std::string passing_name();

}  // namespace furrow::session
