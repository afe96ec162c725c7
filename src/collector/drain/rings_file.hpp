#pragma once

#include <map>

#include "session/files/shared_mapping.hpp"
#include "shm/geometry.hpp"

namespace furrow::collector {

/// The tools' mappings of one rings file. As in programs, only the lanes in use take address space.
class RingsFile {
public:
    RingsFile(os::File file, const shm::Geometry& geometry, session::Access access);

    const os::File& file() const noexcept { return file_; }
    ino_t inode() const noexcept { return inode_; }

    shm::RingsHeader& header() const noexcept { return *reinterpret_cast<shm::RingsHeader*>(header_.data()); }
    /// Maps the lane on first use. Its address never changes afterwards.
    shm::Lane& lane(uint32_t index);

    /// Maps the file again, over any zero pages that the SIGBUS handler has substituted.
    void map_again() const;
    /// Frees the data of the lanes, but not their first pages, which writers go on reading.
    void free_memory() const noexcept;

private:
    os::File file_;
    ino_t inode_;
    shm::Geometry geometry_;
    session::Access access_;
    os::Mapping header_;
    std::map<uint32_t, os::Mapping> lanes_;
};

}  // namespace furrow::collector
