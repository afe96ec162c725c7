#include "session/session_folder.hpp"

#include "collector/session_files.hpp"
#include "os/error.hpp"
#include "session/run_directory.hpp"
#include "shm/buffer_files.hpp"

namespace furrow::session {
namespace {

/// Root's sessions trace the programs of all users, which must read the config and add their own buffers.
bool is_open_to_all() { return geteuid() == 0; }
mode_t file_mode() { return is_open_to_all() ? 0644 : 0600; }

}  // namespace

os::Directory create_session_folder(const os::Directory& parent, const std::string& name) {
    os::Directory session = make_folder(parent, name, is_open_to_all() ? 0711 : 0700);
    make_folder(session, "buffers", is_open_to_all() ? 01733 : 0700);
    make_folder(session, "progress", 0700);
    collector::StatusPage::create(session, file_mode());
    return session;
}

void publish(const os::Directory& session, const Definition& definition) {
    session.replace("config", compile(definition), file_mode());
}

void prepare_own_buffers(const os::Directory& session, const Definition& definition) {
    const os::Directory buffers = session.subdirectory("buffers");
    const std::string bytes = compile(definition);
    const shm::Blob config(bytes);
    const auto root = config.root<shm::SessionConfig>();
    shm::SetName set{};
    bool made = static_cast<bool>(shm::claim_user_set(buffers.descriptor(), set));
    for (uint32_t number = 0; made && number < root.channels.count; ++number) {
        const auto geometry = shm::Geometry::of(root, config[root.channels][number]);
        made = static_cast<bool>(shm::open_rings(buffers.descriptor(), set, number, geometry));
    }
    if (const int number = errno; !made)
        throw SystemError("cannot create buffers in " + buffers.path().string(), number);
}

}  // namespace furrow::session
