#pragma once

#include <optional>

#include "os/descriptor.hpp"
#include "os/mapping.hpp"
#include "shm/geometry.hpp"

// Opens the files of a set of buffers, and creates those that are missing. Any number of processes may do so
// at once, and die at any step: each step gives the same result however often it is made.
// They go by paths, so that one free descriptor is enough. A call that fails returns no descriptor and leaves
// the cause in errno.
namespace furrow::shm {

struct SetName {
    char text[64];
};

/// Opens the registry of the calling user's set, and stores the set's name. If a user with the same number in
/// another user namespace holds the usual name, the next name is taken.
os::Descriptor claim_user_set(const char* session, SetName& set) noexcept;

/// Creates the registry of a new set that only this process uses, and stores the set's name.
os::Descriptor claim_process_set(const char* session, SetName& set) noexcept;

/// Opens the registry for reading and appending.
os::Descriptor open_registry(const char* session, const SetName& set) noexcept;

/// Opens SET.kept, the file of retained records, in the same way.
os::Descriptor open_retained(const char* session, const SetName& set) noexcept;

/// The header's pages are committed. The file has its full size, or as much as RLIMIT_FSIZE allows; the
/// collector then gives it the rest.
os::Descriptor open_rings(const char* session, const SetName& set, uint32_t channel,
                          const Geometry& geometry) noexcept;

/// Opens the counters of a map channel, with their full size. The file is the calling user's or, if the
/// `scheme` says so, a new one of this process. A read lock tells the tools that it is in use.
os::Descriptor open_counters(const char* session, Scheme scheme, uint32_t map, uint64_t size) noexcept;

/// The inode number of this process's PID namespace, or 0 without /proc.
uint32_t own_pid_namespace() noexcept;

struct Presence {
    os::Mapping mapping;
    /// The PID namespace that was announced, if its lock was granted.
    std::optional<uint32_t> pid_namespace;
};

/// Tells the tools that a program uses the set, for as long as the mapping lasts, here or in a forked child.
/// The sign is a lock on the open file, which the mapping keeps open without a descriptor.
Presence announce_presence(int registry) noexcept;
bool has_programs(int registry) noexcept;
/// Frees a spare lane whose owner's PID namespace has no program left, as after the end of a container.
void free_if_abandoned(Lane& lane, int registry) noexcept;

/// The process's RLIMIT_FSIZE, past which the kernel would send it SIGXFSZ.
uint64_t max_file_size() noexcept;

}  // namespace furrow::shm
