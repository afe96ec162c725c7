#pragma once

#include <algorithm>
#include <bit>

#include "os/pages.hpp"
#include "shm/layout.hpp"

namespace furrow::shm {

/// Where things are in a rings file. It comes from the config, never from the file, which programs can write.
struct Geometry {
    static constexpr uint32_t max_lanes = 1U << 15U;
    /// The largest page size of the supported architectures.
    static constexpr size_t alignment = 64U << 10U;

    uint32_t cpu_lanes = 0;
    uint32_t spare_lanes = 0;
    uint32_t lane_size = 0;

    static Geometry of(const SessionConfig& session, const ChannelConfig& channel) noexcept {
        return {session.cpu_lanes, session.spare_lanes, channel.lane_size};
    }

    bool is_valid() const noexcept {
        return cpu_lanes > 0 && spare_lanes > 0 && uint64_t{cpu_lanes} + spare_lanes <= max_lanes &&
               std::has_single_bit(lane_size) && lane_size >= smallest_lane && lane_size <= largest_lane;
    }

    uint32_t lanes() const noexcept { return cpu_lanes + spare_lanes; }
    bool is_spare(uint32_t lane) const noexcept { return lane >= cpu_lanes; }

    size_t header_size() const noexcept { return sizeof(RingsHeader) + lanes(); }
    size_t lane_stride() const noexcept {
        return os::round_up(lane_data_offset + size_t{lane_size} + largest_cpu_record + guard_size,
                            alignment);
    }
    size_t lane_offset(uint32_t lane) const noexcept { return alignment + lane * lane_stride(); }
    size_t file_size() const noexcept { return lane_offset(lanes()); }

    /// Turns any position, however damaged, into an aligned offset within the data.
    uint32_t mask() const noexcept { return lane_size - record_alignment; }
    /// How far writers move the limit at a time: the unit of committing memory and of overwriting.
    uint32_t step() const noexcept { return std::clamp<uint32_t>(lane_size / 32, 256, 64U << 10U); }
    /// Whether a lane in its first lap is busy, and near the end of its committed memory.
    bool runs_short(uint32_t used, uint32_t committed) const noexcept {
        return committed < lane_size && used >= (128U << 10U) && used > committed / 2;
    }
    /// Leaves room for the rounding of the limit, so that a record never overwrites its own start.
    uint32_t largest_record() const noexcept { return lane_size - step() - guard_size; }
};
static_assert(sizeof(RingsHeader) + Geometry::max_lanes <= Geometry::alignment);

inline std::atomic<uint8_t>& used_flag(RingsHeader& header, uint32_t lane) noexcept {
    return reinterpret_cast<std::atomic<uint8_t>*>(&header + 1)[lane];
}

inline std::byte* data_of(Lane& lane) noexcept {
    return reinterpret_cast<std::byte*>(&lane) + lane_data_offset;
}

constexpr uint32_t padded(uint32_t record_size) noexcept {
    return (record_size + record_alignment - 1) & ~(record_alignment - 1);
}

}  // namespace furrow::shm
