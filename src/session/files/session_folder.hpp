#pragma once

#include "os/directory.hpp"
#include "session/model/definition.hpp"
#include "session/model/settings.hpp"

// Makes and reads a session's files: those of shm/layout.hpp, and `settings`.
namespace furrow::session {

/// Members of `group` can read the settings and replace the config. Leaves nothing behind if it throws.
os::Directory create_session_folder(const os::Directory& parent, const std::string& name,
                                    const Settings& settings, const Definition& definition,
                                    std::optional<gid_t> group = std::nullopt);

/// Replaces the config.
void publish(const os::Directory& session, const Definition& definition);

Settings read_settings(const os::Directory& session);
void write_settings(const os::Directory& session, const Settings& settings);

/// Makes the calling user's buffers ahead of their programs, so that a lack of room is an error here and
/// now, and so that a trace exists even if no program comes.
void prepare_own_buffers(const os::Directory& session);

/// Killed at any step, it leaves either all of the buffers or what no one takes for a recording.
void remove_passing_session(const os::Directory& parent, const std::string& name);

/// A session that lasts as long as this object.
class PassingSession {
public:
    PassingSession(os::Directory parent, std::string name, const Settings& settings,
                   const Definition& definition);
    PassingSession(const PassingSession&) = delete;
    PassingSession& operator=(const PassingSession&) = delete;
    ~PassingSession();

    const os::Directory& folder() const noexcept { return folder_; }

private:
    os::Directory parent_;
    std::string name_;
    os::Directory folder_;
    /// Tells others that it is no leftover.
    os::File lock_;
};

}  // namespace furrow::session
