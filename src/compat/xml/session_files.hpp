#pragma once

#include "compat/xml/session_format.hpp"

// The work of `save` and `load`: files named SESSION.lttng, and the folders that hold them.
namespace furrow::xml {

/// ~/.lttng/sessions.
std::filesystem::path own_sessions_folder();

/// Turns a path or a file:// URL into an absolute path. Throws a UsageError that names `option`.
std::filesystem::path folder_of_url(const std::string& url, const std::string& option);

struct SaveRequest {
    /// By default all that the caller can list.
    std::optional<std::string> session = {};
    std::optional<std::filesystem::path> folder = {};
    bool replaces = false;
    /// Leaves the session's output out of the file.
    bool omits_output = false;
    /// Otherwise each file gets all the user's triggers that have names.
    bool omits_triggers = false;
};

/// Writes nothing if a file exists already or a session cannot be expressed in XML. Returns the warnings.
std::vector<std::string> save(const SaveRequest& request);

struct LoadRequest {
    /// By default all that are found.
    std::optional<std::string> session = {};
    /// A file or a folder. By default own_sessions_folder(), then /etc/lttng/sessions.
    std::optional<std::filesystem::path> path = {};
    bool replaces = false;
    Overrides overrides = {};
    std::optional<std::string> group = {};
    /// As in session::Definition. The files do not say.
    bool is_native = false;
    bool omits_triggers = false;
};

/// Loads all or nothing. Returns what it has loaded.
ReadSessions load(const LoadRequest& request);

/// The absolute paths of the `auto` folders in the two default folders, if the calling user owns them.
std::vector<std::filesystem::path> automatic_folders();
/// For a supervisor that starts. Sessions outlive it, so those that exist are left as they are.
ReadSessions load_missing(const std::vector<std::filesystem::path>& paths);

}  // namespace furrow::xml
