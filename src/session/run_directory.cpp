#include "session/run_directory.hpp"

#include "os/error.hpp"
#include "shm/run_directory.hpp"

namespace furrow::session {

os::Directory open_run_directory() {
    shm::RunPath own;
    shm::own_run_directory(own);
    const std::filesystem::path path = std::filesystem::absolute(own.text);
    const std::string advice = " (FURROW_RUNDIR can name another folder for the buffers)";
    if (mkdir(path.c_str(), 0700) == 0) {
        chmod(path.c_str(), shm::run_directory_mode());
    } else if (const int number = errno; number != EEXIST) {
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

os::Directory make_folder(const os::Directory& parent, const std::string& name, mode_t mode) {
    os::Directory folder = parent.make_subdirectory(name, mode & S_IRWXU);
    if ((folder.status(".")->st_mode & ALLPERMS) != mode &&
        fchmodat(folder.descriptor(), ".", mode, 0) != 0) {
        const int number = errno;
        throw SystemError("cannot set the mode of " + folder.path().string(), number);
    }
    return folder;
}

}  // namespace furrow::session
