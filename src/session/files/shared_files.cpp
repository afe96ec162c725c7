#include "session/files/shared_files.hpp"

#include "session/files/shared_mapping.hpp"
#include "session/files/versions.hpp"

namespace furrow::session {

ConfigFile::ConfigFile(const os::Directory& session) : folder_(session.subdirectory("control")) {
    refresh();
    if (!bytes_.empty()) return;
    require_version(file_, {shm::Magic::config});
    throw Error(file_.path().string() + " is damaged");
}

void ConfigFile::refresh() {
    const auto status = folder_.status("config");
    if (file_ && (!status || status->st_ino == inode_)) return;
    if (file_ && !S_ISREG(status->st_mode)) return;
    file_ = folder_.open("config", O_RDONLY);
    inode_ = file_.status().st_ino;
    std::string bytes = file_.size() <= shm::largest_config ? file_.read_all() : "";
    const shm::Blob latest = shm::Blob::find(bytes, shm::Magic::config, shm::largest_config);
    if (!latest || latest[latest.root<shm::SessionConfig>().channels].size() < channels().size()) return;
    bytes_ = std::move(bytes);
    rules_.build(blob());
    ++revision_;
}

bool ConfigFile::mend() {
    try {
        const auto status = folder_.status("config");
        if (status && status->st_ctime == intact_since_) return false;
        // A command that holds the lock may be replacing the file.
        const os::File lock = folder_.try_lock();
        if (!lock) return false;
        const os::File file =
            status && S_ISREG(status->st_mode) ? folder_.open("config", O_RDONLY) : os::File();
        if (file && file.size() <= shm::largest_config &&
            shm::Blob::find(file.read_all(), shm::Magic::config, shm::largest_config)) {
            if (status->st_ctime + 1 < std::time(nullptr)) intact_since_ = status->st_ctime;
            return false;
        }
        folder_.replace("config", bytes_, file_.status().st_mode & ACCESSPERMS);
        return true;
    } catch (const SystemError&) {
        // The session is being deleted, or there is no room.
        return false;
    }
}

void StatusPage::create(const os::Directory& session, mode_t mode) {
    std::string content(sizeof(shm::Status), '\0');
    const shm::FileHeader header{shm::Magic::status};
    content.replace(0, sizeof header, os::bytes_of(header));
    session.replace("status", content, mode);

    const StatusPage status(session, O_RDWR);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    // Emulators refuse robust mutexes. The zeros are then a plain one, and a dead collector looks alive.
    pthread_mutex_init(&status->collector_lives, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

StatusPage::StatusPage(const os::Directory& session, int access)
    : page_(map_untrusted(session.open("status", access), sizeof(shm::Status),
                          access == O_RDWR ? Access::shared : Access::read_only)) {
    if ((*this)->file.is(shm::Magic::status)) return;
    require_version(session);
    throw Error((session.path() / "status").string() + " is damaged");
}

CollectorRole::CollectorRole(const os::Directory& session)
    : status_(session, O_RDWR), mutex_(status_->collector_lives) {
    const int result = pthread_mutex_trylock(&mutex_);
    if (result == EOWNERDEAD) {
        pthread_mutex_consistent(&mutex_);
    } else if (result != 0) {
        throw SystemError("cannot become the session's collector", result);
    }
    // Relaxed: it is for display, and for a look at /proc.
    status_->collector_pid.store(getpid(), std::memory_order_relaxed);
    progress_lock_ = session.subdirectory("progress").lock();
}

CollectorRole::~CollectorRole() { pthread_mutex_unlock(&mutex_); }

}  // namespace furrow::session
