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

/// Creates the calling user's buffers before any program does, so that a lack of space fails the command, and
/// so that a trace exists even if no program joins.
void prepare_own_buffers(const os::Directory& session);

/// Deletes a session. If killed midway, it leaves either all buffers or a folder that recovery ignores.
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
    /// Held so that other commands do not take the session for a killed recording.
    os::File lock_;
};

}  // namespace furrow::session
