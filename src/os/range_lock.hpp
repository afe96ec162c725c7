#pragma once

#include <fcntl.h>

#include <cstdint>
#include <optional>

// Locks on a file's bytes that belong to the open file, and so last as long as a mapping of it.
namespace furrow::os {

inline bool take_read_lock(int file, int64_t byte) noexcept {
    struct flock lock {};
    lock.l_type = F_RDLCK;
    lock.l_start = byte;
    lock.l_len = 1;
    return fcntl(file, F_OFD_SETLK, &lock) == 0;
}

struct LockSearch {
    /// The kernel has answered that there is no lock. A failure gives neither this nor a start.
    bool is_free = false;
    /// Of any one of the locks.
    std::optional<int64_t> start;
};

/// A `length` of 0 reaches to the last possible byte.
inline LockSearch find_lock(int file, int64_t start, int64_t length) noexcept {
    struct flock lock {};
    lock.l_type = F_WRLCK;
    lock.l_start = start;
    lock.l_len = length;
    if (fcntl(file, F_OFD_GETLK, &lock) != 0) return {};
    if (lock.l_type == F_UNLCK) return {true, std::nullopt};
    return {false, lock.l_start};
}

}  // namespace furrow::os
