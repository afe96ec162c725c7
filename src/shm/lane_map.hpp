#pragma once

#include "os/backoff.hpp"
#include "os/mapping.hpp"
#include "shm/geometry.hpp"

namespace furrow::shm {

/// A program's mappings of one rings file. A lane takes address space only once it is used.
///
/// The program keeps no descriptor, and may have lost the right to open the file. So it maps a few single
/// pages at first, the anchors, and later makes a lane's mapping from the nearest one with mremap(). Where
/// that call does not work, as under Valgrind, it reserves the whole file and keeps the unused lanes
/// inaccessible.
class LaneMap {
public:
    LaneMap() = default;
    LaneMap(const LaneMap&) = delete;
    LaneMap& operator=(const LaneMap&) = delete;
    ~LaneMap();

    /// The descriptor is not kept. On failure errno has the cause.
    bool open(int rings, const Geometry& geometry) noexcept;

    RingsHeader& header() const noexcept { return *reinterpret_cast<RingsHeader*>(header_.data()); }

    /// The lane's start, or null if it cannot be mapped just now. For any thread or signal handler.
    std::byte* map(uint32_t lane) noexcept;

    /// A mapping of the lane that is the caller's own; empty if there can be none.
    os::Mapping map_in_passing(uint32_t lane) const noexcept {
        return anchors_ ? map_from_anchor(lane) : os::Mapping();
    }

    /// Maps the lanes that a program is likely to need, before a sandbox forbids that.
    void map_ahead() noexcept;

    /// Whether the address is in a lane.
    bool contains(uintptr_t address) const noexcept;
    /// Undoes mlockall(), so that the lanes do not count against the program's RLIMIT_MEMLOCK.
    void unlock() const noexcept;

private:
    bool place_anchors(int rings) noexcept;
    os::Mapping map_from_anchor(uint32_t lane) const noexcept;
    std::byte* lane_at(uint32_t lane) const noexcept;

    Geometry geometry_;
    os::Mapping header_;
    /// One page after another: the first of lane 0, of lane `anchor_spacing_`, and so on.
    os::Mapping anchors_;
    uint32_t anchor_spacing_ = 1;
    /// The reservation of the whole file, used instead of the anchors where mremap() does not work.
    os::Mapping whole_file_;

    /// Holds `lanes_`, which has the start of each lane that is mapped.
    os::Mapping table_;
    std::atomic<std::byte*>* lanes_ = nullptr;
    os::Backoff mappings_;
};

}  // namespace furrow::shm
