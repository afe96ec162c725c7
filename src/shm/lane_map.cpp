#include "shm/lane_map.hpp"

namespace furrow::shm {
namespace {

/// More would slow down each start and each fork, and fewer the first event on a CPU.
constexpr uint32_t max_anchors = 8;
constexpr int read_write = PROT_READ | PROT_WRITE;

size_t page_size() noexcept { return static_cast<size_t>(getpagesize()); }

}  // namespace

LaneMap::~LaneMap() {
    for (uint32_t lane = 0; anchors_ && lanes_ != nullptr && lane < geometry_.lanes(); ++lane)
        os::Mapping::adopt(lane_at(lane), geometry_.lane_stride());
}

/// Acquire, with the release in map(): a thread that finds the lane in the table finds it mapped.
std::byte* LaneMap::lane_at(uint32_t lane) const noexcept {
    return lanes_[lane].load(std::memory_order_acquire);
}

bool LaneMap::open(int rings, const Geometry& geometry) noexcept {
    geometry_ = geometry;
    header_ = os::Mapping::shared(rings, geometry_.header_size(), read_write);
    table_ = os::Mapping::anonymous(geometry_.lanes() * sizeof *lanes_);
    if (!header_ || !table_) return false;
    lanes_ = reinterpret_cast<std::atomic<std::byte*>*>(table_.data());
    if (!place_anchors(rings)) {
        anchors_ = {};
        // If this fails too, the header still serves to count the events.
        whole_file_ = os::Mapping::shared(rings, geometry_.file_size(), PROT_NONE);
    }
    const os::Mapping& source = anchors_ ? anchors_ : whole_file_;
    madvise(source.data(), source.size(), MADV_DONTDUMP);
    // The kernel refuses this advice for locked pages, which tells of an earlier mlockall(MCL_FUTURE).
    if (source && madvise(source.data(), page_size(), MADV_DONTNEED) != 0 && errno == EINVAL) unlock();
    return true;
}

bool LaneMap::place_anchors(int rings) noexcept {
    if (!os::Mapping::again(header_.data(), page_size())) return false;
    anchor_spacing_ = (geometry_.lanes() + max_anchors - 1) / max_anchors;
    const uint32_t count = (geometry_.lanes() + anchor_spacing_ - 1) / anchor_spacing_;
    anchors_ = os::Mapping::shared(rings, count * page_size(), read_write, geometry_.lane_offset(0));
    for (uint32_t index = 1; anchors_ && index < count; ++index) {
        const auto offset = static_cast<off_t>(geometry_.lane_offset(index * anchor_spacing_));
        if (mmap(anchors_.data() + index * page_size(), page_size(), read_write, MAP_SHARED | MAP_FIXED,
                 rings, offset) == MAP_FAILED)
            return false;
    }
    return static_cast<bool>(anchors_);
}

/// Steps over one lane at a time, so that it never needs much more address space than it keeps.
os::Mapping LaneMap::map_from_anchor(uint32_t lane) const noexcept {
    const size_t stride = geometry_.lane_stride();
    std::byte* start = anchors_.data() + lane / anchor_spacing_ * page_size();
    os::Mapping first_page;
    for (uint32_t steps = lane % anchor_spacing_; steps > 0; --steps) {
        std::byte* passed = os::Mapping::again(start, stride + page_size()).release();
        if (passed == nullptr) return {};
        munmap(passed, stride);
        first_page = os::Mapping::adopt(start = passed + stride, page_size());
    }
    return os::Mapping::again(start, stride);
}

std::byte* LaneMap::map(uint32_t lane) noexcept {
    if (std::byte* known = lane_at(lane)) return known;
    mappings_.attempt([&] {
        os::Mapping own = map_in_passing(lane);
        std::byte* start = own.data();
        if (whole_file_ && os::may_make(os::Calls::protection)) {
            start = whole_file_.data() + geometry_.lane_offset(lane);
            if (mprotect(start, geometry_.lane_stride(), read_write) != 0) return false;
        }
        // If another thread or a signal handler has come first, its mapping serves and this one goes.
        if (std::byte* none = nullptr;
            lanes_[lane].compare_exchange_strong(none, start, std::memory_order_release))
            own.release();
        return start != nullptr;
    });
    return lane_at(lane);
}

void LaneMap::map_ahead() noexcept {
    // A writer tries the spare lane of its CPU first. The others serve while some are held.
    constexpr uint32_t further_spare_lanes = 4;
    const uint32_t wanted = std::min(geometry_.lanes(), 2 * geometry_.cpu_lanes + further_spare_lanes);
    for (uint32_t lane = 0; lane < wanted; ++lane) map(lane);
}

bool LaneMap::contains(uintptr_t address) const noexcept {
    if (address - reinterpret_cast<uintptr_t>(whole_file_.data()) < whole_file_.size()) return true;
    for (uint32_t lane = 0; lane < geometry_.lanes(); ++lane) {
        const auto start = reinterpret_cast<uintptr_t>(lane_at(lane));
        if (start != 0 && address - start < geometry_.lane_stride()) return true;
    }
    return false;
}

void LaneMap::unlock() const noexcept {
    if (!os::may_make(os::Calls::locking)) return;
    const os::Mapping& source = anchors_ ? anchors_ : whole_file_;
    munlock(source.data(), source.size());
    for (uint32_t lane = 0; lane < geometry_.lanes(); ++lane) {
        if (const std::byte* start = lane_at(lane)) munlock(start, geometry_.lane_stride());
    }
}

}  // namespace furrow::shm
