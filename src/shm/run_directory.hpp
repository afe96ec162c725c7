#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "shm/blob.hpp"

// Where programs and tools find each other's files. Set-uid programs ignore the environment.
namespace furrow::shm {

/// Put together without printf(), whose code and tables would be much of what an idle program pages in.
struct RunPath {
    char text[PATH_MAX];

    /// Cuts off what does not fit.
    void assign(std::initializer_list<std::string_view> parts) noexcept {
        char* end = text;
        for (const std::string_view part : parts)
            end = std::copy_n(part.data(), std::min<size_t>(part.size(), std::end(text) - 1 - end), end);
        *end = '\0';
    }
};

/// In each folder of LTTNG_UST_CTL_PATH, a link of this name leads to the run directory.
inline constexpr std::string_view run_directory_link = "furrow";

inline const char* setting(const char* name) noexcept {
    const char* value = secure_getenv(name);
    return value != nullptr && *value != '\0' ? value : nullptr;
}

/// What FURROW_HOME or LTTNG_HOME adds to a run directory's name, so that jobs can keep apart.
struct RunKey {
    char text[18] = "";

    static RunKey from_environment() noexcept {
        RunKey key;
        const char* home = setting("FURROW_HOME");
        if (home == nullptr) home = setting("LTTNG_HOME");
        if (home == nullptr) return key;
        size_t length = std::strlen(home);
        while (length > 1 && home[length - 1] == '/') --length;
        key.text[0] = '-';
        uint64_t rest = checksum({home, length});
        for (size_t place = 16; place > 0; --place, rest /= 16)
            key.text[place] = "0123456789abcdef"[rest % 16];
        return key;
    }
};

inline void default_run_directory(uid_t user, const RunKey& key, RunPath& path) noexcept {
    char digits[16];
    path.assign({"/dev/shm/furrow-", {digits, std::to_chars(digits, std::end(digits), user).ptr}, key.text});
}

inline void own_run_directory(RunPath& path) noexcept {
    if (const char* chosen = setting("FURROW_RUNDIR")) {
        path.assign({chosen});
    } else {
        default_run_directory(geteuid(), RunKey::from_environment(), path);
    }
}

/// Creates a run directory. All users can enter root's, since its sessions trace every user's programs. On
/// failure errno has the cause.
inline bool make_run_directory(const char* path) noexcept {
    const mode_t mode = geteuid() == 0 ? 0755 : 0700;
    // The second call undoes the umask.
    return mkdir(path, mode) == 0 ? chmod(path, mode) == 0 : errno == EEXIST;
}

/// Whether nobody but `owner` can have put there what the folder holds.
inline bool is_only_writable_by(uid_t owner, const struct stat& folder) noexcept {
    return S_ISDIR(folder.st_mode) && folder.st_uid == owner && (folder.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace furrow::shm
