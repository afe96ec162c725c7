#include "session/files/store.hpp"

#include <algorithm>

#include "os/host.hpp"
#include "session/files/current.hpp"
#include "session/files/run_directory.hpp"
#include "session/files/versions.hpp"
#include "shm/doorbell.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::session {

std::string passing_name() { return "." + std::to_string(os::random_number()); }

os::Directory open_sessions_folder(const os::Directory& run_directory) {
    require_version(run_directory, "doorbell", shm::Doorbell{}.file);
    if (!shm::make_doorbell(run_directory.descriptor()))
        os::fail_to("create", run_directory.path(), "doorbell");
    os::Directory sessions = make_folder(run_directory, "sessions", geteuid() == 0 ? 0755 : 0700);
    constexpr time_t longest_passage = 60;
    for (const std::string& name : sessions.names()) {
        if (std::error_code ignored;
            name.starts_with(invitation_prefix) && exists(sessions.path() / name, ignored))
            continue;
        const auto about =
            name.starts_with('.') && !name.starts_with(trigger_prefix) ? sessions.status(name) : std::nullopt;
        if (about && about->st_ctime + longest_passage < std::time(nullptr)) sessions.remove(name);
    }
    return sessions;
}

std::vector<SessionEntry> list_sessions() {
    std::vector<SessionEntry> entries;
    for (const os::Directory& run : visible_run_directories()) {
        if (!run.status("sessions")) continue;
        for (const std::string& name : run.subdirectory("sessions").names()) {
            const SessionEntry entry{run.path(), name, run.status(".")->st_uid == geteuid()};
            if (!name.starts_with('.') &&
                (entry.is_own || eaccess((entry.path() / "request").c_str(), W_OK) == 0))
                entries.push_back(entry);
        }
    }
    return entries;
}

SessionEntry find_session(const std::optional<std::string>& name) {
    const std::optional<std::string> wanted = name ? name : current_session();
    const std::vector<SessionEntry> entries = list_sessions();
    std::vector<std::string> names;
    for (const SessionEntry& entry : entries) {
        if (entry.name == wanted) return entry;
        names.push_back(entry.name);
    }
    if (name)
        throw Error("there is no session " + text::in_quotes(*name) + text::suggestion(*name, names),
                    ErrorCode::no_such_session);
    throw Error(entries.empty()
                    ? "there is no session; make one with the command 'create'"
                    : "there is no current session; choose one with 'set-session', such as " + names[0]);
}

void remove_session(const SessionEntry& session) {
    const os::Directory sessions(session.path().parent_path());
    std::error_code error;
    const std::filesystem::path elsewhere = std::filesystem::read_symlink(session.path(), error);
    // The name is free at once, even if we are killed while deleting.
    const std::string name = passing_name();
    sessions.move(session.name, sessions, name);
    sessions.remove(name);
    if (!elsewhere.empty() && std::filesystem::exists(elsewhere, error))
        os::Directory::make(elsewhere.parent_path()).remove(elsewhere.filename());
}

}  // namespace furrow::session
