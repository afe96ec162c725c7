#pragma once

#include "os/pages.hpp"
#include "shm/layout.hpp"

namespace furrow::shm {

inline constexpr char map_suffix[] = ".map";

/// Where things are in a file of counters. It comes from the config, never from the file.
struct MapGeometry {
    uint32_t max_keys = 0;
    uint32_t cpus = 0;

    static constexpr size_t checksums_offset = 128;
    size_t key_offset(uint32_t slot) const noexcept {
        return checksums_offset + size_t{max_keys} * sizeof(uint64_t) + size_t{slot} * map_key_size;
    }
    /// No two CPUs' counters share a pair of cache lines.
    size_t row_size() const noexcept { return os::round_up((size_t{max_keys} + 1) * sizeof(uint64_t), 128); }
    /// The slot `max_keys` is for the keys that found none.
    size_t counter_offset(uint32_t cpu, uint32_t slot) const noexcept {
        return os::round_up(key_offset(max_keys), 128) + cpu * row_size() + size_t{slot} * sizeof(uint64_t);
    }
    size_t file_size() const noexcept { return counter_offset(cpus, 0); }
};
static_assert(sizeof(CountersHeader) <= MapGeometry::checksums_offset);

}  // namespace furrow::shm
