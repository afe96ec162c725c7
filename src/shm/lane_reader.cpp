#include "shm/lane_reader.hpp"

#include <cstring>

#include "os/futex.hpp"

namespace furrow::shm {

bool LaneReader::is_plausible(Position from, Position to) const noexcept {
    const uint32_t bytes = bytes_between(from, to);
    return bytes <= geometry_.lane_size - guard_size && bytes % record_alignment == 0 &&
           events_between(from, to) <= bytes / sizeof(RecordHeader);
}

bool LaneReader::is_intact(Position from) const noexcept {
    // Pairs with the writers' fence: if the copy saw a byte of theirs, this sees the limit that allowed it.
    std::atomic_thread_fence(std::memory_order_acquire);
    // Acquire: keeps the head's load after it, so that no true limit is more than a lane ahead.
    const Position limit = lane_->limit.load(std::memory_order_acquire);
    const Position now = head();
    if (!is_plausible(from, now)) return false;
    if (!overwrite_ || !is_within(now, limit)) return true;
    const uint32_t space = bytes_between(now, limit);
    if (space > geometry_.lane_size) {
        withdraw_space();
        return true;
    }
    return bytes_between(from, now) + space + guard_size <= geometry_.lane_size;
}

Position LaneReader::resume_after(Position from, Position head) const noexcept {
    const bool from_is_near = is_plausible(from, head);
    Position oldest = head;
    for (const std::atomic<Position>& slot : lane_->marks) {
        // Relaxed: the head's acquire covers the records, and any value is checked.
        const Position mark = slot.load(std::memory_order_relaxed);
        if (!is_plausible(mark, head) || bytes_between(mark, head) <= bytes_between(oldest, head)) continue;
        if (from_is_near && (bytes_between(from, mark) == 0 || !is_plausible(from, mark))) continue;
        // Without overwriting, only damage puts the head out of reach, and the marks may be of a lap that
        // has been read.
        if (!from_is_near && !overwrite_) continue;
        if (is_intact(mark)) oldest = mark;
    }
    return oldest;
}

Position LaneReader::oldest(Position head) const noexcept {
    // Writers reuse what has been read just as they overwrite.
    const LaneReader all(*lane_, geometry_, true);
    // Relaxed: any value is checked.
    const Position floor = lane_->floor.load(std::memory_order_relaxed);
    return is_plausible(floor, head) && all.is_intact(floor) ? floor : all.resume_after(floor, head);
}

LaneReader::TimeBound LaneReader::bound_after(Position from, Position head) const noexcept {
    TimeBound bound{head, UINT64_MAX};
    for (const Lane::Restart& restart : lane_->restarts) {
        // Relaxed: a wrong value costs at most a record's time or, like other damage, the record.
        const TimeBound own{restart.head.load(std::memory_order_relaxed),
                            restart.time.load(std::memory_order_relaxed)};
        if (own.latest_time != 0 && own.latest_time < bound.latest_time && own.end != from &&
            is_plausible(from, own.end) && is_plausible(own.end, head))
            bound = own;
    }
    return bound;
}

Position LaneReader::after_record(Position from, Position head, bool is_spare) const noexcept {
    RecordHeader header{};
    copy(from, sizeof header, reinterpret_cast<std::byte*>(&header));
    const bool skips = !is_spare && header.time == skip_to_start;
    const Position next =
        from + (skips ? geometry_.lane_size - (from & geometry_.mask()) : one_event + padded(header.size));
    return is_plausible(from, next) && is_plausible(next, head) ? next : head;
}

void LaneReader::copy_into(Lane& other, Position from, Position head) const noexcept {
    const uint32_t offset = from & geometry_.mask();
    const uint32_t first = std::min(bytes_between(from, head), geometry_.lane_size - offset);
    copy(from, first, data_of(other) + offset);
    copy(0, bytes_between(from, head) - first, data_of(other));
    // Relaxed: no other thread has the copy.
    other.head.store(head, std::memory_order_relaxed);
    for (size_t index = 0; index < mark_count; ++index)
        other.marks[index].store(lane_->marks[index].load(std::memory_order_relaxed),
                                 std::memory_order_relaxed);
    std::memcpy(static_cast<void*>(other.restarts), lane_->restarts, sizeof other.restarts);
}

void LaneReader::copy(Position from, uint32_t size, std::byte* destination) const noexcept {
    const uint32_t offset = from & geometry_.mask();
    const uint32_t first = std::min(size, geometry_.lane_size - offset);
    std::memcpy(destination, data_of(*lane_) + offset, first);
    std::memcpy(destination + first, data_of(*lane_), size - first);
}

void LaneReader::release(Position tail) const noexcept {
    // Sequentially consistent: the store releases our reads, and comes before the look at the flag. A writer
    // sets the flag before it has the kernel look at the tail, so one of us sees the other.
    lane_->tail.store(tail);
    lane_->is_known.store(1, std::memory_order_relaxed);
    if (lane_->writers_wait.load() != 0 && lane_->writers_wait.exchange(0) != 0) os::futex_wake(&lane_->tail);
}

void LaneReader::withdraw_space() const noexcept {
    // Only the limit's low half counts as room. The high half changes too, so that the exchange of a writer
    // that looked at the status before it changed must fail. Release: a writer that sees this sees that.
    Position limit = lane_->limit.load(std::memory_order_relaxed);
    const auto withdrawn = [&] {
        return ((limit + one_event) & ~Position{UINT32_MAX}) | (head() & UINT32_MAX);
    };
    // A writer retries its exchange only at its next event, so this ends unless a program means harm.
    for (int tries = 0; tries < 100; ++tries) {
        if (lane_->limit.compare_exchange_strong(limit, withdrawn(), std::memory_order_release)) break;
    }
}

// Sequentially consistent, for simplicity. A writer that has not seen the barrier fails to move the limit,
// whose high half changes here.
bool LaneReader::set_barrier(Position place) const noexcept {
    lane_->barrier.store(has_barrier | (place & UINT32_MAX));
    const Position limit = lane_->limit.fetch_add(one_event);
    return is_within(limit, place) && is_within(head(), place);
}

}  // namespace furrow::shm
