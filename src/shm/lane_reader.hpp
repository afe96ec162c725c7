#pragma once

#include "shm/geometry.hpp"

namespace furrow::shm {

/// The reading end of one lane. Programs can write all of it, so a position from here is only a claim until
/// is_plausible() agrees; no position makes an access leave the lane.
class LaneReader {
public:
    LaneReader(Lane& lane, const Geometry& geometry, bool overwrite) noexcept
        : lane_(&lane), geometry_(geometry), overwrite_(overwrite) {}

    /// Acquire: makes the records before the head visible.
    Position head() const noexcept { return lane_->head.load(std::memory_order_acquire); }
    /// Relaxed, both: they order nothing.
    uint64_t discarded() const noexcept { return lane_->discarded.load(std::memory_order_relaxed); }
    bool writers_wait() const noexcept { return lane_->writers_wait.load(std::memory_order_relaxed) != 0; }

    /// Whether the lane's page has been replaced by an empty one since a release(). One stray store cannot
    /// look like that. Relaxed: both are our own stores.
    bool is_new() const noexcept {
        return lane_->is_known.load(std::memory_order_relaxed) == 0 &&
               lane_->tail.load(std::memory_order_relaxed) == 0;
    }

    /// Whether the lane could hold whole records from `from` to `to`.
    bool is_plausible(Position from, Position to) const noexcept;

    /// Whether writers have not yet wrapped around and overwritten `from`. Call it after copying.
    bool is_intact(Position from) const noexcept;

    /// The oldest intact start of a record that is past `from` and not past `head`; `head` if none is known.
    Position resume_after(Position from, Position head) const noexcept;

    /// The oldest start of a record that a snapshot can take, whether it has been read or not; at most
    /// `head`.
    Position oldest(Position head) const noexcept;
    /// Keeps later snapshots from going back further. Relaxed: readers check the value before using it.
    void set_floor(Position floor) const noexcept { lane_->floor.store(floor, std::memory_order_relaxed); }

    /// Notes that the records up to the present head are from before the time that `now` gives. `number`
    /// counts the restarts of the counter.
    template <typename Clock>
    void mark_restart(uint64_t number, Clock now) const noexcept {
        Lane::Restart& restart = lane_->restarts[number % std::size(lane_->restarts)];
        // Both relaxed: readers check these values before using them.
        restart.head.store(head(), std::memory_order_relaxed);
        restart.time.store(now(), std::memory_order_relaxed);
    }
    struct TimeBound {
        Position end;
        uint64_t latest_time;
    };
    /// The first restart mark after `from`, or else `head` and no limit on the time.
    TimeBound bound_after(Position from, Position head) const noexcept;

    /// The start of the record after the one at `from`; `head` if that record is damaged.
    Position after_record(Position from, Position head, bool is_spare) const noexcept;

    /// Copies the records from `from` to `head`, and both kinds of mark, to the same places in a lane of our
    /// own.
    void copy_into(Lane& other, Position from, Position head) const noexcept;

    /// The bytes up to the end of the data follow it, and then at least `guard_size` more.
    const std::byte* address_of(Position place) const noexcept {
        return data_of(*lane_) + (place & geometry_.mask());
    }
    /// `size` is at most the lane's.
    void copy(Position from, uint32_t size, std::byte* destination) const noexcept;

    /// Gives the bytes before `tail` back to the writers.
    void release(Position tail) const noexcept;

    /// Withdraws the writers' free space, so that they check the session's status before they go on.
    void withdraw_space() const noexcept;

    /// Keeps writers from going past `place` until lift_barrier(). Returns false if they may do so already.
    bool set_barrier(Position place) const noexcept;
    /// Release: a writer that goes on finds the memory as we have left it.
    void lift_barrier() const noexcept { lane_->barrier.store(0, std::memory_order_release); }

private:
    Lane* lane_;
    Geometry geometry_;
    bool overwrite_;
};

}  // namespace furrow::shm
