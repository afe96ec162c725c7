#pragma once

#include "os/directory.hpp"
#include "os/mapping.hpp"
#include "shm/rule_index.hpp"

// The tools' side of a session's `config` and `status`.
namespace furrow::session {

/// The latest config.
class ConfigFile {
public:
    explicit ConfigFile(const os::Directory& session);

    /// Reads the file again if it has been replaced. One that is damaged, or has lost channels, is passed
    /// over.
    void refresh();
    /// For the collector: restores the latest config if the file is damaged or gone. Returns true if it did.
    bool mend();
    /// The one that was read last, which may have been replaced since.
    const os::File& file() const noexcept { return file_; }
    /// Counts the configs read.
    uint64_t revision() const noexcept { return revision_; }

    shm::Blob blob() const noexcept { return shm::Blob(bytes_); }
    const shm::RuleIndex<std::vector<shm::RuleEntry>>& rules() const noexcept { return rules_; }
    shm::SessionConfig session() const noexcept { return blob().root<shm::SessionConfig>(); }
    shm::Items<shm::ChannelConfig> channels() const noexcept { return blob()[session().channels]; }

private:
    os::Directory folder_;
    /// Stays open, so that no later config gets its inode number.
    os::File file_;
    ino_t inode_ = 0;
    std::string bytes_;
    shm::RuleIndex<std::vector<shm::RuleEntry>> rules_;
    uint64_t revision_ = 0;
    /// The file's ctime when it was last found intact. Set only once that second is over.
    time_t intact_since_ = 0;
};

class StatusPage {
public:
    static void create(const os::Directory& session, mode_t mode);
    /// `access` is O_RDONLY or O_RDWR.
    StatusPage(const os::Directory& session, int access);

    shm::Status& operator*() const noexcept { return *reinterpret_cast<shm::Status*>(page_.data()); }
    shm::Status* operator->() const noexcept { return &**this; }

private:
    os::Mapping page_;
};

/// Makes the calling thread the session's collector, in the eyes of programs and commands, while it lasts.
class CollectorRole {
public:
    /// Throws if there is one already.
    explicit CollectorRole(const os::Directory& session);
    CollectorRole(const CollectorRole&) = delete;
    CollectorRole& operator=(const CollectorRole&) = delete;
    ~CollectorRole();

    shm::Status& status() const noexcept { return *status_; }

private:
    StatusPage status_;
    pthread_mutex_t& mutex_;
    /// A killed collector frees the mutex when its main thread exits, and this lock when its last one does.
    os::File progress_lock_;
};

}  // namespace furrow::session
