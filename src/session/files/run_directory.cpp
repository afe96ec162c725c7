#include "session/files/run_directory.hpp"

#include <grp.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <bit>
#include <sstream>
#include <thread>

#include "os/error.hpp"
#include "os/host.hpp"
#include "shm/buffer_files.hpp"
#include "shm/run_directory.hpp"
#include "text/printable.hpp"

namespace furrow::session {

os::Directory open_run_directory() {
    shm::RunPath own;
    shm::own_run_directory(own);
    const std::filesystem::path path = std::filesystem::absolute(own.text);
    const std::string advice = " (FURROW_RUNDIR can name another folder for the buffers)";
    if (!shm::make_run_directory(path.c_str())) {
        const int number = errno;
        throw Error(SystemError("cannot create " + path.string(), number).what() + advice);
    }
    // Anyone can leave a link in /dev/shm. One that the user has named is their own choice.
    const bool is_link = shm::setting("FURROW_RUNDIR") == nullptr && std::filesystem::is_symlink(path);
    os::Directory folder(path);
    if (is_link || !shm::is_only_writable_by(geteuid(), *folder.status("."))) {
        throw Error(path.string() + " must be a folder that you own and that nobody else can write to" +
                    advice);
    }
    return folder;
}

std::vector<os::Directory> visible_run_directories() {
    std::vector<os::Directory> found;
    const bool is_chosen = shm::setting("FURROW_RUNDIR") != nullptr;
    const auto add = [&](const shm::RunPath& path, uid_t owner) {
        struct stat status {};
        if ((is_chosen ? stat : lstat)(path.text, &status) == 0 && shm::is_only_writable_by(owner, status))
            found.emplace_back(std::filesystem::absolute(path.text));
    };
    shm::RunPath path;
    shm::own_run_directory(path);
    add(path, geteuid());
    if (geteuid() == 0) return found;
    const shm::RunKey key = shm::RunKey::from_environment();
    if (!is_chosen) shm::default_run_directory(0, key, path);
    add(path, 0);
    if (is_chosen || key.text[0] == '\0') return found;
    shm::default_run_directory(0, {}, path);
    add(path, 0);
    return found;
}

std::vector<std::filesystem::path> meeting_places() {
    std::vector<std::filesystem::path> folders;
    std::istringstream list(os::environment("LTTNG_UST_CTL_PATH"));
    for (std::string folder; std::getline(list, folder, ':');) {
        if (!folder.empty()) folders.push_back(std::filesystem::absolute(folder));
    }
    return folders;
}

void link_run_directory(const os::Directory& run_directory) {
    for (const std::filesystem::path& folder : meeting_places()) {
        const std::filesystem::path link = os::Directory::make(folder).path() / shm::run_directory_link;
        std::error_code error;
        if (std::filesystem::equivalent(link, run_directory.path(), error)) continue;
        if (is_symlink(link, error)) remove(link, error);
        if (symlink(run_directory.path().c_str(), link.c_str()) != 0) os::fail_to("create the link", link);
    }
}

bool prefers_ctf_2(const os::Directory& run_directory) {
    const os::File supervisor = run_directory.open_if_present("supervisor", O_RDONLY);
    return supervisor && supervisor.is_locked() && run_directory.status("ctf-2");
}

void prefer_ctf_2(const os::Directory& run_directory, bool prefers) {
    run_directory.remove("ctf-2");
    if (prefers) run_directory.replace("ctf-2", "", 0644);
}

std::optional<gid_t> tracing_group(const os::Directory& run_directory,
                                   const std::optional<std::string>& name) {
    if (geteuid() != 0) return std::nullopt;
    const os::File chosen = run_directory.open_if_present("group", O_RDONLY);
    const std::string wanted = name ? *name : chosen ? chosen.read_all() : "tracing";
    if (const group* entry = getgrnam(wanted.c_str())) return entry->gr_gid;
    if (name && *name != "tracing") throw UsageError("--group: there is no group " + text::in_quotes(*name));
    return std::nullopt;
}

void choose_tracing_group(const os::Directory& run_directory, const std::optional<std::string>& name) {
    run_directory.remove("group");
    if (name && tracing_group(run_directory, name)) run_directory.replace("group", *name, 0644);
}

void share_with(std::optional<gid_t> group, const os::Directory& folder, const std::string& name,
                mode_t mode) {
    // In a user namespace the group may have no number, and then has no members either.
    if (!group || (fchownat(folder.descriptor(), name.c_str(), -1, *group, AT_SYMLINK_NOFOLLOW) != 0 &&
                   errno == EINVAL))
        return;
    if (folder.status(name)->st_gid == *group) fchmodat(folder.descriptor(), name.c_str(), mode, 0);
}

uint64_t default_buffer_size(const std::filesystem::path& folder) {
    constexpr uint64_t least = 2U << 20U;
    constexpr uint64_t most = 16U << 20U;
    struct statvfs space {};
    // Under RLIMIT_FSIZE a file has to hold a lane for each CPU and as many spare ones, with their headers.
    const uint64_t per_lane = shm::max_file_size() / (2 * os::possible_cpus() + 1);
    const uint64_t fits_file = std::bit_floor(std::clamp<uint64_t>(
        per_lane - std::min<uint64_t>(per_lane, shm::Geometry::alignment), 4 * shm::smallest_lane, most));
    if (statvfs(folder.c_str(), &space) != 0 || space.f_blocks == 0) return fits_file;
    const uint64_t share =
        space.f_bavail * space.f_frsize / std::max(std::thread::hardware_concurrency(), 1U);
    return std::min(std::bit_floor(std::clamp(share / 4 * 3, least, most)), fits_file);
}

os::Directory make_folder(const os::Directory& parent, const std::string& name, mode_t mode) {
    os::Directory folder = parent.make_subdirectory(name, mode & S_IRWXU);
    if ((folder.status(".")->st_mode & ALLPERMS) != mode && fchmodat(folder.descriptor(), ".", mode, 0) != 0)
        os::fail_to("set the mode of", folder.path());
    return folder;
}

}  // namespace furrow::session
