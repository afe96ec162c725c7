#pragma once

#include "os/file.hpp"
#include "os/mapping.hpp"

namespace furrow::session {

enum class Access {
    shared,
    read_only,
    /// Copy-on-write: our writes stay in this process, and untouched pages show the writes of others.
    own_writes
};

/// Maps a file that others can write. If they cut it short, or its file system is
/// full, the pages that are missing read as zeros in this process instead of ending it with SIGBUS.
os::Mapping map_untrusted(const os::File& file, size_t size, Access access, uint64_t offset = 0);

/// Counts the pages replaced by zeros in all such mappings. map_again() restores those of a shared mapping.
uint64_t missing_pages_met() noexcept;
void map_again(const os::File& file, const os::Mapping& mapping, uint64_t offset);

}  // namespace furrow::session
