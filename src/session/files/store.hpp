#pragma once

#include <optional>

#include "os/directory.hpp"

// The sessions of the run directories, by name.
namespace furrow::session {

/// Starts the names of the entries that are triggers.
inline constexpr std::string_view trigger_prefix = ".trigger-";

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

/// Deletes all its files, wherever they are.
void remove_session(const SessionEntry& session);

/// With the doorbell beside it. Clears away what killed commands have left there.
os::Directory open_sessions_folder(const os::Directory& run_directory);
/// For an entry of that folder that is no user's session, and is gone in a moment.
std::string passing_name();

}  // namespace furrow::session
