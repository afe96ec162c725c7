#pragma once

#include <optional>

#include "ctf/trace_class.hpp"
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

struct NewSession {
    std::optional<std::string> name = {};
    bool takes_snapshots = false;
    bool has_output = true;
    /// A folder, or the URL of a relay. By default a dated folder in `default_parent`.
    std::optional<std::filesystem::path> output = {};
    /// As in Settings. It needs a relay.
    uint32_t live_timer = 0;
    std::filesystem::path default_parent = {};
    /// Where its files go, in place of the run directory.
    std::optional<std::filesystem::path> buffer_folder = {};
    std::optional<std::string> group = {};
    ctf::Format format = ctf::Format::ctf_1_8;
    bool use_counter = true;
};

/// It appears whole or not at all. Its collector is not started.
SessionEntry create_session(const NewSession& request);

/// Deletes all its files, wherever they are.
void remove_session(const SessionEntry& session);

/// Throws a UsageError unless `name` can be that of a folder of ours. `what` is "a session" or the like.
void check_name(const std::string& name, const std::string& what);

/// With the doorbell beside it. Clears away what killed commands have left there.
os::Directory open_sessions_folder(const os::Directory& run_directory);
/// For an entry of that folder that is no user's session, and is gone in a moment.
std::string passing_name();

}  // namespace furrow::session
