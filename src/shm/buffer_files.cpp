#include "shm/buffer_files.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstdio>

#include "os/range_lock.hpp"
#include "os/step.hpp"
#include "shm/map_file.hpp"
#include "shm/run_directory.hpp"

namespace furrow::shm {
namespace {

os::Descriptor open_own_file(const char* session, const char* name, int flags, struct stat& status) noexcept {
    flags |= O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    RunPath path;
    path.assign({session, "/buffers/", name});
    os::Descriptor file(open(path.text, flags, 0600));
    if (!file || fstat(file.get(), &status) != 0) return {};
    if (!S_ISREG(status.st_mode) || status.st_uid != geteuid()) {
        errno = EACCES;
        return {};
    }
    FURROW_STEP("writer.file_created");
    // Whatever the umask.
    if ((status.st_mode & ALLPERMS) != 0600 && fchmod(file.get(), 0600) != 0) return {};
    return file;
}

os::Descriptor open_for_appending(const char* session, const SetName& set, const char* suffix) noexcept {
    char name[sizeof set.text + 16];
    std::snprintf(name, sizeof name, "%s.%s", set.text, suffix);
    struct stat status {};
    return open_own_file(session, name, O_APPEND, status);
}

}  // namespace

uint64_t max_file_size() noexcept {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

os::Descriptor claim_user_set(const char* session, SetName& set) noexcept {
    constexpr unsigned max_names = 256;
    for (unsigned attempt = 0; attempt < max_names; ++attempt) {
        std::snprintf(set.text, sizeof set.text, "uid-%u-%u", geteuid(), attempt);
        os::Descriptor registry = open_registry(session, set);
        if (registry || (errno != EACCES && errno != ELOOP && errno != EISDIR && errno != ENXIO))
            return registry;
    }
    return {};
}

os::Descriptor claim_process_set(const char* session, SetName& set) noexcept {
    // The time tells apart processes of one id, in other namespaces or across exec().
    std::snprintf(set.text, sizeof set.text, "pid-%d-%lu", getpid(), os::monotonic_now());
    return open_registry(session, set);
}

os::Descriptor open_registry(const char* session, const SetName& set) noexcept {
    return open_for_appending(session, set, "registry");
}

os::Descriptor open_retained(const char* session, const SetName& set) noexcept {
    return open_for_appending(session, set, "kept");
}

os::Descriptor open_counters(const char* session, Scheme scheme, uint32_t map, uint64_t size) noexcept {
    constexpr unsigned max_names = 256;
    if (size > max_file_size()) return errno = EFBIG, os::Descriptor();
    for (unsigned attempt = 0; attempt < max_names; ++attempt) {
        char name[sizeof(SetName) + 16];
        const bool is_shared = scheme == Scheme::per_user;
        std::snprintf(name, sizeof name, "%s-%u-%lu.%u%s", is_shared ? "uid" : "pid",
                      is_shared ? geteuid() : getpid(), is_shared ? attempt : os::monotonic_now(), map,
                      map_suffix);
        struct stat status {};
        os::Descriptor file = open_own_file(session, name, 0, status);
        // The lock comes first: the tools take a whole file without one for that of a process that has ended.
        if (file && os::take_read_lock(file.get(), 0) && ftruncate(file.get(), static_cast<off_t>(size)) == 0)
            return file;
        if (file || errno != EACCES) break;
    }
    return {};
}

uint32_t own_pid_namespace() noexcept {
    struct stat status {};
    return stat("/proc/self/ns/pid", &status) == 0 ? static_cast<uint32_t>(status.st_ino) : 0;
}

Presence announce_presence(int registry) noexcept {
    const uint32_t pid_namespace = own_pid_namespace();
    const bool is_locked = os::take_read_lock(registry, pid_namespace);
    Presence presence{os::Mapping::shared(registry, 1, PROT_NONE), std::nullopt};
    if (is_locked && presence.mapping) presence.pid_namespace = pid_namespace;
    return presence;
}

bool has_programs(int registry) noexcept { return os::find_lock(registry, 0, 0).start.has_value(); }

// Relaxed, both: the owner has written nothing since long before its lock went.
void free_if_abandoned(Lane& lane, int registry) noexcept {
    uint64_t owner = lane.owner.load(std::memory_order_relaxed);
    if ((owner & announced_owner) == 0) return;
    if (os::find_lock(registry, static_cast<uint32_t>(owner >> 32U), 1).is_free)
        lane.owner.compare_exchange_strong(owner, 0, std::memory_order_relaxed);
}

os::Descriptor open_rings(const char* session, const SetName& set, uint32_t channel,
                          const Geometry& geometry) noexcept {
    char name[sizeof set.text + 16];
    std::snprintf(name, sizeof name, "%s.%u", set.text, channel);
    struct stat status {};
    os::Descriptor file = open_own_file(session, name, 0, status);
    if (!file || static_cast<uint64_t>(status.st_size) >= geometry.file_size()) return file;
    const uint64_t size = std::min(geometry.file_size(), max_file_size());
    if (size < geometry.header_size()) {
        errno = EFBIG;
        return static_cast<uint64_t>(status.st_size) >= geometry.header_size() ? std::move(file)
                                                                               : os::Descriptor();
    }
    // A file system without fallocate() has the header's first page committed by the write.
    const auto allocate = [&](uint64_t start, uint64_t end) {
        return TEMP_FAILURE_RETRY(fallocate(file.get(), 0, start, end - start)) == 0 || errno == EOPNOTSUPP;
    };
    const FileHeader header{Magic::rings};
    if (pwrite(file.get(), &header, sizeof header, 0) != sizeof header ||
        !allocate(0, geometry.header_size()))
        return {};
    FURROW_STEP("writer.rings_begun");
    // Not ftruncate() for less than the whole, which could undo another process's lengthening.
    const bool has_grown = size == geometry.file_size() ? ftruncate(file.get(), static_cast<off_t>(size)) == 0
                                                        : allocate(size - 1, size);
    return has_grown ? std::move(file) : os::Descriptor();
}

}  // namespace furrow::shm
