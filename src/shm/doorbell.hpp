#pragma once

#include <optional>

#include "os/descriptor.hpp"
#include "os/mapping.hpp"
#include "shm/layout.hpp"

// Both ends of a run directory's doorbell. Whoever can write the file can also cut it short, so nobody but
// the kernel touches a mapping of it. A call that fails leaves the cause in errno.
namespace furrow::shm {

/// The name of the thread that waits at the doorbell in each program.
inline constexpr char listener_name[] = "furrow-listener";

/// Makes the doorbell of the calling user's own run directory, unless it is there. Any number of processes
/// may do so at once.
bool make_doorbell(int run_directory) noexcept;

/// `access` is O_RDONLY or O_RDWR. Fails unless the doorbell is a regular file.
os::Descriptor open_doorbell(int run_directory, int access) noexcept;

/// Nothing if the file is not a doorbell that this version knows.
std::optional<uint32_t> generation_of(int doorbell) noexcept;

/// Tells the tools that this process has applied `generation`, for as long as the mapping lasts. The lock is
/// on the open file, which the mapping keeps open without a descriptor. A forked child inherits neither.
os::Mapping acknowledge(int doorbell, uint32_t generation) noexcept;

inline const void* futex_of(const os::Mapping& doorbell) noexcept {
    return doorbell.data() + offsetof(Doorbell, generation);
}

/// Returns the new generation.
std::optional<uint32_t> ring(int doorbell) noexcept;

/// The first byte from `from` on that is locked by a program which has not applied `generation`.
std::optional<int64_t> find_laggard(int doorbell, uint32_t generation, int64_t from = 0) noexcept;

}  // namespace furrow::shm
