#include "collector/drain/lane_reclaimer.hpp"

#include <sys/mman.h>

#include "os/clock.hpp"
#include "os/step.hpp"

namespace furrow::collector {
namespace {

constexpr size_t max_sightings = 128;
/// Freeing this much takes less time than a writer needs for the memory that is left ahead of it.
constexpr uint32_t freed_piece = 128U << 10U;

}  // namespace

void LaneReclaimer::note(shm::Position head) {
    // A collector that was killed may have left one.
    if (lane_->barrier.load(std::memory_order_relaxed) != 0) reader_.lift_barrier();
    if (!sightings_.empty() && sightings_.back().head == head) return;
    if (sightings_.size() == max_sightings)
        std::erase_if(sightings_, [place = size_t{0}](const Sighting&) mutable { return place++ % 2 == 0; });
    sightings_.push_back({os::monotonic_now(), head});
    if (freed_to_ && shm::bytes_between(*freed_to_, head) > uint64_t{2} * geometry_.lane_size - 1) {
        freed_to_.reset();
        // Relaxed: a writer that still sees the flag makes a needless call.
        lane_->is_sparse.store(0, std::memory_order_relaxed);
    }
}

/// From the far end, so that the barrier stays away from the writers for as long as it can. Positions are
/// those of the next lap, and only their low halves count.
void LaneReclaimer::free_pages(shm::Position end, uint32_t size) const noexcept {
    const auto page = static_cast<uint32_t>(getpagesize());
    const uint32_t lead = std::min(freed_piece, geometry_.lane_size / 8) + shm::guard_size;
    while (size > 0) {
        const uint32_t end_offset = ((end - 1) & (geometry_.lane_size - 1)) + 1;
        const uint32_t piece = std::min({size, end_offset, std::max(lead - shm::guard_size, page)});
        if (!shm::is_within(reader_.head() + lead, end - piece) ||
            !reader_.set_barrier(end - piece - shm::guard_size))
            break;
        FURROW_STEP("reclaimer.barrier_set");
        // Whole pages only. With large ones, the data does not start at a page's start.
        const auto last =
            reinterpret_cast<uintptr_t>(shm::data_of(*lane_) + end_offset) & ~uintptr_t{page - 1};
        const uint64_t first =
            os::round_up(reinterpret_cast<uintptr_t>(shm::data_of(*lane_) + end_offset - piece), page);
        if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_REMOVE);
        end -= piece;
        size -= piece;
    }
    reader_.lift_barrier();
}

void LaneReclaimer::reclaim(Reclamation wanted, shm::Position bound) noexcept {
    const uint64_t now = os::monotonic_now();
    const auto old = std::find_if(sightings_.rbegin(), sightings_.rend(),
                                  [&](const Sighting& each) { return now - each.time >= wanted.age; });
    if (old == sightings_.rend()) return;
    const shm::Position kept = shm::is_within(old->head, bound) ? old->head : bound;
    const bool is_quiet = kept == freed_to_;
    if (std::exchange(is_swept_, is_quiet) && is_quiet && !wanted.is_thorough) return;
    if (!reader_.is_plausible(kept, reader_.head())) return;
    if (is_quiet || wanted.is_thorough) freed_to_.reset();
    // Relaxed: set_barrier() orders it before any change of the pages.
    lane_->is_sparse.store(1, std::memory_order_relaxed);
    if (shm::is_within(reader_.oldest(reader_.head()), kept)) reader_.set_floor(kept);
    const uint64_t page_mask = static_cast<uint32_t>(getpagesize()) - 1;
    const uint32_t news =
        freed_to_ ? shm::bytes_between(*freed_to_ & ~page_mask, kept & ~page_mask) : UINT32_MAX;
    free_pages((kept & ~page_mask) + geometry_.lane_size, std::min(news, geometry_.lane_size));
    freed_to_ = kept;
}

}  // namespace furrow::collector
