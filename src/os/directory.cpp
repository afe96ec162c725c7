#include "os/directory.hpp"

#include <dirent.h>
#include <sys/file.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "os/error.hpp"

namespace furrow::os {

Directory::Directory(const std::filesystem::path& path) : folder_(path, O_PATH | O_DIRECTORY) {}

Directory Directory::make(const std::filesystem::path& absolute_path) {
    int links_left = 40;
    return Directory(
        std::move(Directory().make_inside(absolute_path, links_left).folder_).renamed(absolute_path));
}

Directory Directory::make_inside(const std::filesystem::path& path, int& links_left) const {
    Directory inner = path.is_absolute() ? Directory("/") : subdirectory(".");
    for (const std::filesystem::path& component : path.relative_path()) {
        if (component.empty()) continue;
        const File entry = inner.status(component) ? inner.open_any(component, O_PATH, 0) : File();
        if (!entry || !S_ISLNK(entry.status().st_mode)) {
            inner = inner.make_subdirectory(component, 0777);
            continue;
        }
        if (const uid_t owner = entry.status().st_uid; owner != 0 && owner != geteuid())
            throw SystemError("will not follow " + entry.path().string() + ", a link of another user's",
                              EACCES);
        std::string target(PATH_MAX, '\0');
        const ssize_t length = readlinkat(entry.descriptor(), "", target.data(), target.size());
        if (length <= 0 || --links_left < 0)
            throw SystemError("cannot follow " + entry.path().string(), ELOOP);
        inner = inner.make_inside(target.substr(0, static_cast<size_t>(length)), links_left);
    }
    return inner;
}

File Directory::open_any(const std::string& name, int flags, mode_t mode) const {
    Descriptor opened(openat(descriptor(), name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, mode));
    if (!opened) fail_to((flags & O_CREAT) != 0 ? "create" : "open", path(), name);
    return {std::move(opened), path() / name};
}

Directory Directory::subdirectory(const std::string& name) const {
    return Directory(open_any(name, O_PATH | O_DIRECTORY, 0));
}

Directory Directory::make_subdirectory(const std::filesystem::path& name, mode_t mode) const {
    Directory inner = subdirectory(".");
    std::filesystem::path reached = path();
    for (const std::filesystem::path& component : name) {
        reached /= component;
        if (mkdirat(inner.descriptor(), component.c_str(), mode) != 0 && errno != EEXIST)
            fail_to("create", reached);
        Descriptor next(
            openat(inner.descriptor(), component.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        if (!next) fail_to("open the folder", reached);
        inner = Directory(File(std::move(next), reached));
    }
    return inner;
}

File Directory::open(const std::string& name, int flags, mode_t mode) const {
    // Without O_NONBLOCK, a pipe under that name would hold us up. It changes nothing for a regular file.
    File file = open_any(name, flags | O_NONBLOCK | O_NOCTTY, mode);
    if (!S_ISREG(file.status().st_mode))
        throw SystemError(file.path().string() + " is not a regular file", EINVAL);
    return file;
}

File Directory::open_if_present(const std::string& name, int flags) const {
    try {
        return open(name, flags);
    } catch (const SystemError& error) {
        if (error.number() != ENOENT) throw;
        return {};
    }
}

File Directory::replace(const std::string& name, std::string_view content, mode_t mode) const {
    // One name serves, since only one process at a time replaces a file; what a killed one left goes here.
    const std::string draft_name = "." + name + ".new";
    remove(draft_name);
    File draft = open(draft_name, O_RDWR | O_CREAT | O_EXCL, mode).renamed(path() / name);
    try {
        draft.write(content);
        if (fchmod(draft.descriptor(), mode) != 0 ||
            renameat(descriptor(), draft_name.c_str(), descriptor(), name.c_str()) != 0)
            fail_to("replace", draft.path());
    } catch (const SystemError&) {
        unlinkat(descriptor(), draft_name.c_str(), 0);
        throw;
    }
    return draft;
}

bool Directory::move(const std::string& name, const Directory& to, const std::string& new_name) const {
    const auto rename = [&](unsigned flags) {
        return renameat2(descriptor(), name.c_str(), to.descriptor(), new_name.c_str(), flags) == 0;
    };
    if (rename(RENAME_NOREPLACE)) return true;
    // Network file systems lack the flag.
    if (errno == EEXIST || (errno == EINVAL && to.status(new_name))) return false;
    if (!rename(0)) fail_to("move", path(), name);
    return true;
}

File Directory::lock() const {
    File file = open_any(".", O_RDONLY | O_DIRECTORY, 0).renamed(path());
    if (TEMP_FAILURE_RETRY(flock(file.descriptor(), LOCK_EX)) != 0) fail_to("lock", path());
    return file;
}

File Directory::try_lock() const {
    File file = open_any(".", O_RDONLY | O_DIRECTORY, 0).renamed(path());
    return flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0 ? std::move(file) : File();
}

std::optional<struct stat> Directory::status(const std::string& name) const {
    struct stat found {};
    if (fstatat(descriptor(), name.c_str(), &found, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
    return found;
}

std::vector<std::string> Directory::names() const {
    Descriptor readable(openat(descriptor(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(readable ? fdopendir(readable.get()) : nullptr,
                                                      closedir);
    if (!listing) fail_to("list", path());
    readable.release();
    std::vector<std::string> found;
    while (const dirent* entry = readdir(listing.get())) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") found.emplace_back(name);
    }
    std::sort(found.begin(), found.end());
    return found;
}

void Directory::remove(const std::string& name) const {
    if (unlinkat(descriptor(), name.c_str(), 0) == 0 || errno == ENOENT) return;
    // A program that is starting up may add a file while we empty the folder.
    for (int tries = 0; tries < 10 && (errno == EISDIR || errno == ENOTEMPTY); ++tries) {
        const Directory inner = subdirectory(name);
        for (const std::string& each : inner.names()) inner.remove(each);
        if (unlinkat(descriptor(), name.c_str(), AT_REMOVEDIR) == 0 || errno == ENOENT) return;
    }
    fail_to("remove", path(), name);
}

}  // namespace furrow::os
