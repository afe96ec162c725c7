#include "session/files/session_folder.hpp"

#include "os/step.hpp"
#include "session/files/run_directory.hpp"
#include "session/files/shared_files.hpp"
#include "session/files/versions.hpp"
#include "session/model/codec.hpp"
#include "shm/buffer_files.hpp"

namespace furrow::session {
namespace {

/// Root's sessions trace the programs of all users, which must read the config and add their own buffers.
bool is_open_to_all() { return geteuid() == 0; }
mode_t file_mode(const os::Directory& session) { return session.status(".")->st_uid == 0 ? 0644 : 0600; }

}  // namespace

os::Directory create_session_folder(const os::Directory& parent, const std::string& name,
                                    const Settings& settings, const Definition& definition,
                                    std::optional<gid_t> group) {
    try {
        os::Directory session = make_folder(parent, name, is_open_to_all() ? 0711 : 0700);
        make_folder(session, "buffers", is_open_to_all() ? 01733 : 0700);
        make_folder(session, "progress", 0700);
        make_folder(session, "control", is_open_to_all() ? 0711 : 0700);
        share_with(group, session, "control", 0771);
        session.replace("settings", encode(settings), 0600);
        share_with(group, session, "settings", 0640);
        publish(session, definition);
        FURROW_STEP("command.folder_begun");
        StatusPage::create(session, file_mode(session));
        return session;
    } catch (const Error&) {
        parent.remove(name);
        throw;
    }
}

void publish(const os::Directory& session, const Definition& definition) {
    session.subdirectory("control").replace("config", compile(definition), file_mode(session));
}

Settings read_settings(const os::Directory& session) {
    require_version(session);
    const os::File file = session.open("settings", O_RDONLY);
    try {
        return decode<Settings>(file.read_all());
    } catch (const Error&) {
        throw Error(file.path().string() + " is damaged");
    }
}

void write_settings(const os::Directory& session, const Settings& settings) {
    const std::optional<struct stat> former = session.status("settings");
    session.replace("settings", encode(settings), 0600);
    if (former && (former->st_mode & S_IRGRP) != 0) share_with(former->st_gid, session, "settings", 0640);
}

void remove_passing_session(const os::Directory& parent, const std::string& name) {
    parent.subdirectory(name).subdirectory("progress").remove("ledger");
    parent.remove(name);
}

PassingSession::PassingSession(os::Directory parent, std::string name, const Settings& settings,
                               const Definition& definition)
    : parent_(std::move(parent)),
      name_(std::move(name)),
      folder_(create_session_folder(parent_, name_, settings, definition)),
      lock_(folder_.lock()) {}

PassingSession::~PassingSession() {
    try {
        remove_passing_session(parent_, name_);
    } catch (const SystemError&) {
        // The work is done, and there is nobody to tell.
    }
}

void prepare_own_buffers(const os::Directory& session) {
    const ConfigFile file(session);
    const shm::Blob config = file.blob();
    if (file.session().scheme != shm::Scheme::per_user) return;
    const auto root = config.root<shm::SessionConfig>();
    shm::SetName set{};
    bool made = static_cast<bool>(shm::claim_user_set(session.path().c_str(), set));
    for (uint32_t number = 0; made && number < file.channels().size(); ++number) {
        const auto geometry = shm::Geometry::of(root, config[root.channels][number]);
        made = static_cast<bool>(shm::open_rings(session.path().c_str(), set, number, geometry));
    }
    if (!made) os::fail_to("create buffers in", session.path(), "buffers");
}

}  // namespace furrow::session
