#pragma once

#include "os/file.hpp"
#include "os/mapping.hpp"

namespace furrow::session {

enum class Access {
    shared,
    read_only,
    /// Their writes show, and ours stay in this process.
    own_writes
};

/// Maps a file that others can write. If they cut it short, or its file system is
/// full, the pages that are missing read as zeros in this process instead of ending it with SIGBUS.
os::Mapping map_untrusted(const os::File& file, size_t size, Access access, uint64_t offset = 0);

/// In all such mappings so far. Each stays zeros of our own until map_again(), which is for shared ones.
uint64_t missing_pages_met() noexcept;
void map_again(const os::File& file, const os::Mapping& mapping, uint64_t offset);

}  // namespace furrow::session
