#include "collector/drain/rings_file.hpp"

namespace furrow::collector {

RingsFile::RingsFile(os::File file, const shm::Geometry& geometry, session::Access access)
    : file_(std::move(file)),
      inode_(file_.status().st_ino),
      geometry_(geometry),
      access_(access),
      header_(session::map_untrusted(file_, geometry.header_size(), access)) {}

shm::Lane& RingsFile::lane(uint32_t index) {
    auto found = lanes_.find(index);
    if (found == lanes_.end()) {
        os::Mapping mapping =
            session::map_untrusted(file_, geometry_.lane_stride(), access_, geometry_.lane_offset(index));
        found = lanes_.emplace(index, std::move(mapping)).first;
    }
    return *reinterpret_cast<shm::Lane*>(found->second.data());
}

void RingsFile::map_again() const {
    session::map_again(file_, header_, 0);
    for (const auto& [index, mapping] : lanes_)
        session::map_again(file_, mapping, geometry_.lane_offset(index));
}

void RingsFile::free_memory() const noexcept {
    const size_t kept = os::round_up(shm::lane_data_offset, static_cast<size_t>(getpagesize()));
    for (const auto& [index, mapping] : lanes_)
        madvise(mapping.data() + kept, mapping.size() - kept, MADV_REMOVE);
}

}  // namespace furrow::collector
