#pragma once

#include <optional>
#include <vector>

#include "shm/lane_reader.hpp"

namespace furrow::collector {

/// Gives the pages of a lane that hold nothing of value back to the system, while writers go on.
class LaneReclaimer {
public:
    LaneReclaimer(shm::Lane& lane, const shm::Geometry& geometry) noexcept
        : lane_(&lane), reader_(lane, geometry, true), geometry_(geometry) {}

    /// Call it with each head that is observed.
    void note(shm::Position head);

    /// Frees what was written at least `age` nanoseconds ago, and lies before `bound`.
    void reclaim(uint64_t age, shm::Position bound) noexcept;

private:
    struct Sighting {
        uint64_t time;
        shm::Position head;
    };

    void free_pages(shm::Position end, uint32_t size) const noexcept;

    shm::Lane* lane_;
    shm::LaneReader reader_;
    shm::Geometry geometry_;
    /// Oldest first, and ever sparser towards that end.
    std::vector<Sighting> sightings_;
    /// Up to where the last call has freed, until writers have been through all the lane again.
    std::optional<shm::Position> freed_to_;
};

}  // namespace furrow::collector
