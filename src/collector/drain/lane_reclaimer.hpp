#pragma once

#include <optional>
#include <vector>

#include "shm/lane_reader.hpp"

namespace furrow::collector {

struct Reclamation {
    /// Nanoseconds since a byte was written, from which on it may go.
    uint64_t age;
    /// Goes over the whole lane again, for pages that writers or the kernel held on to the last time.
    bool is_thorough;
};

/// Gives the pages of a lane that hold nothing of value back to the system, while writers go on.
class LaneReclaimer {
public:
    LaneReclaimer(shm::Lane& lane, const shm::Geometry& geometry) noexcept
        : lane_(&lane), reader_(lane, geometry, true), geometry_(geometry) {}

    /// Call it with each head that is observed.
    void note(shm::Position head);

    /// Frees only what lies before `bound`.
    void reclaim(Reclamation wanted, shm::Position bound) noexcept;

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
    /// Whether the whole lane has been gone over since it fell quiet.
    bool is_swept_ = false;
};

}  // namespace furrow::collector
