#pragma once

#include "shm/geometry.hpp"

namespace furrow::collector {

/// Commits a lane's memory ahead of busy writers. That is the larger part of an event's cost in the first
/// lap.
class LaneMemory {
public:
    LaneMemory(shm::Lane& lane, uint32_t index, const shm::Geometry& geometry) noexcept;

    /// Up to four times what has been used. Huge pages cost a tenth as much, but the kernel may have to clear
    /// the way for one first, so they are only for a caller that `may_wait`.
    void commit_ahead(bool may_wait) noexcept;

private:
    uint32_t used() const noexcept;
    /// How much of the data may be committed.
    uint32_t allowance() const noexcept;
    void take_huge_pages(uint32_t committed) noexcept;

    shm::Lane* lane_;
    shm::Geometry geometry_;
    /// The offset in the data at which the file could have its next huge page.
    uint32_t next_huge_page_;
};

}  // namespace furrow::collector
