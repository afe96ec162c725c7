#pragma once

#include "shm/blob.hpp"

namespace furrow::shm {

struct RegistryEntry {
    size_t offset = 0;
    Blob blob;

    size_t end() const noexcept { return offset + blob.bytes().size(); }
    EntryKind kind() const noexcept { return static_cast<EntryKind>(blob.header().kind); }
};

/// The first intact entry of `bytes` from `offset` on, or an empty blob. What it skips is damaged for good:
/// appends follow one another, so the write before an intact entry has ended.
RegistryEntry next_entry(std::string_view bytes, size_t offset) noexcept;

/// Appends whole entries with one write, to a descriptor opened with O_APPEND. On failure errno has the
/// cause.
bool append_entries(int registry, std::string_view entries, uint32_t largest = largest_registry) noexcept;

}  // namespace furrow::shm
