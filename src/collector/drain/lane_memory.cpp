#include "collector/drain/lane_memory.hpp"

#include "os/mapping.hpp"

// Relaxed throughout: a writer that sees too small a number makes a needless call.
namespace furrow::collector {
namespace {

constexpr uint32_t commit_piece = 256U << 10U;

/// `start` is in a mapping of a tmpfs file, at an offset that is a multiple of the huge page's size. This
/// works from Linux 6.1 on, whatever the file system's own setting, on a mapping that is aligned likewise.
bool make_huge_page(std::byte* start) noexcept {
    constexpr int collapse = 25;  // which older headers lack
    const os::Mapping space = os::Mapping::anonymous(2 * os::huge_page, PROT_NONE);
    if (!space) return false;
    auto* aligned =
        reinterpret_cast<std::byte*>(os::round_up(reinterpret_cast<uintptr_t>(space.data()), os::huge_page));
    // The kernel wants one page to be there already.
    return mremap(start, 0, os::huge_page, MREMAP_MAYMOVE | MREMAP_FIXED, aligned) == aligned &&
           os::commit_pages_at_once(aligned, 1) && madvise(aligned, os::huge_page, collapse) == 0;
}

}  // namespace

LaneMemory::LaneMemory(shm::Lane& lane, uint32_t index, const shm::Geometry& geometry) noexcept
    : lane_(&lane), geometry_(geometry) {
    const size_t offset = geometry.lane_offset(index) + shm::lane_data_offset;
    next_huge_page_ = static_cast<uint32_t>(os::round_up(offset, os::huge_page) - offset);
}

uint32_t LaneMemory::used() const noexcept {
    return lane_->limit.load(std::memory_order_relaxed) & geometry_.mask();
}

uint32_t LaneMemory::allowance() const noexcept {
    return static_cast<uint32_t>(std::min<uint64_t>(uint64_t{used()} * 4, geometry_.lane_size));
}

// A page that writers are about to reach is left small, since they would have to wait for it.
void LaneMemory::take_huge_pages(uint32_t committed) noexcept {
    for (; next_huge_page_ + os::huge_page <= allowance(); next_huge_page_ += os::huge_page) {
        if (next_huge_page_ >= committed && next_huge_page_ >= used() + commit_piece &&
            !make_huge_page(shm::data_of(*lane_) + next_huge_page_))
            next_huge_page_ = geometry_.lane_size;
    }
}

void LaneMemory::commit_ahead(bool may_wait) noexcept {
    uint32_t committed = lane_->committed.load(std::memory_order_relaxed);
    if (!geometry_.runs_short(used(), committed) || lane_->is_sparse.load(std::memory_order_relaxed) != 0)
        return;
    // Bounded by the lane's size even if a program stores to `committed`.
    for (uint32_t end = 0; (end = std::max(end, committed)) < allowance();) {
        if (may_wait) take_huge_pages(end);
        // Small pages stop short of a huge one that is not allowed yet, if writers are far from it.
        const bool awaits_huge_page = may_wait && next_huge_page_ >= uint64_t{used()} * 2 &&
                                      next_huge_page_ + os::huge_page <= geometry_.lane_size;
        const uint32_t last = awaits_huge_page ? next_huge_page_ : geometry_.lane_size;
        if (end >= last) return;
        const uint32_t start = std::exchange(end, std::min(end + commit_piece, last));
        if (!os::commit_pages_at_once(shm::data_of(*lane_) + start, end - start + shm::guard_size)) return;
        // Writers may have committed pages of this piece themselves meanwhile.
        committed = lane_->committed.load(std::memory_order_relaxed);
        if (committed < end) lane_->committed.store(end, std::memory_order_relaxed);
    }
}

}  // namespace furrow::collector
