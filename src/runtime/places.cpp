#include "runtime/places.hpp"

#include <fcntl.h>

#include "runtime/debug.hpp"

namespace furrow::runtime {
namespace {

/// What the kernel shows as the owner of a file from outside the process's user namespace.
constexpr uid_t unmapped_user = 65534;

}  // namespace

void Places::read_environment() noexcept {
    if (const char* folders = shm::setting("FURROW_SESSION")) recordings_.append(std::string_view(folders));
    const char* own = shm::setting("FURROW_RUNDIR");
    const char* meeting_place = own == nullptr ? shm::setting("LTTNG_UST_APP_PATH") : nullptr;
    is_linked_ = meeting_place != nullptr;
    if (const char* chosen = is_linked_ ? meeting_place : own) {
        shm::RunPath current;
        if (*chosen != '/' && getcwd(current.text, sizeof current.text) != nullptr) {
            chosen_.append(std::string_view(current.text));
            chosen_.push('/');
        }
        // Of a list, LTTng takes the first too.
        if (!chosen_.append({chosen, is_linked_ ? std::strcspn(chosen, ":") : std::strlen(chosen)}) ||
            (is_linked_ && (!chosen_.push('/') || !chosen_.append(shm::run_directory_link))) ||
            !chosen_.push('\0'))
            chosen_ = {};
    }
    key_ = shm::RunKey::from_environment();
    const char* attach = shm::setting("FURROW_ATTACH");
    allows_thread_ = recordings_.empty() && (attach == nullptr || std::strcmp(attach, "0") != 0);
    allows_blocking_ = secure_getenv("LTTNG_UST_ALLOW_BLOCKING") != nullptr;
}

os::Descriptor Places::open_run_directory(size_t number, shm::RunPath& path, bool create) const noexcept {
    const bool is_chosen = !chosen_.empty();
    const uid_t self = geteuid();
    if (number > 0 && (is_chosen || (number == 1 ? self == 0 : key_.text[0] == '\0'))) return {};
    const uid_t owner = number == 0 ? self : 0;
    if (is_chosen) {
        path.assign({chosen_.data()});
    } else {
        shm::default_run_directory(owner, number < 2 ? key_ : shm::RunKey{}, path);
    }
    // Anyone can leave a link in /dev/shm. One that the user has named is their own choice.
    const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC | (is_chosen ? 0 : O_NOFOLLOW);
    os::Descriptor folder(open(path.text, flags));
    if (!folder && errno == ENOENT && create && number == 0 && !is_linked_) {
        shm::make_run_directory(path.text);
        folder = os::Descriptor(open(path.text, flags));
    }
    struct stat status {};
    if (!folder || fstat(folder.get(), &status) != 0) return {};
    const bool is_shared = is_chosen && (status.st_uid == 0 || status.st_uid == unmapped_user);
    if (shm::is_only_writable_by(is_shared ? status.st_uid : owner, status)) return folder;
    debug("%s is ignored: another user can write to it", path.text);
    return {};
}

}  // namespace furrow::runtime
