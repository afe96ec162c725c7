#pragma once

#include "collector/drain/lane_memory.hpp"
#include "collector/drain/lane_reclaimer.hpp"
#include "collector/drain/transcoder.hpp"
#include "collector/drain/workspace.hpp"
#include "shm/lane_reader.hpp"

namespace furrow::collector {

/// Moves the records of one lane to one stream. One thread at a time uses it.
class LaneDrain {
public:
    LaneDrain(shm::Lane& lane, uint32_t index, const shm::Geometry& geometry,
              const shm::ChannelConfig& config, const ChannelOutput& output);

    /// Notes how far the writers have come; drain() goes no further. Returns whether there is work.
    bool observe() noexcept;
    uint32_t observed_bytes() const noexcept { return shm::bytes_between(stream_.progress().tail, head_); }
    /// The observed bytes, as a fraction of the fill level at which writers wake the collector.
    double pressure() const noexcept {
        return config_.wake_size == 0 ? 0 : static_cast<double>(observed_bytes()) / config_.wake_size;
    }
    /// Writes the observed records to the stream. Some may stay in the lane if the sink is slow.
    void drain(const Transcoder& transcoder, Workspace& workspace);
    uint64_t waiting_events() const noexcept;
    /// Counts the waiting events as lost, and skips them.
    void give_up();

    /// Updates the counts of lost events without draining; the records stay in the lane.
    void keep_count();
    /// For a snapshot: copies the lane to private memory, where no writer can overtake the drain, and limits
    /// the drain to the newest `max_bytes`.
    void freeze(uint64_t max_bytes);
    bool has_lost_its_start() const noexcept { return has_lost_its_start_; }
    uint32_t held_bytes() const noexcept { return shm::bytes_between(reader_.oldest(head_), head_); }

    /// Whether the file was truncated and has grown again, so that writers count from 0.
    bool was_wiped() const noexcept {
        return !is_copy_ && reader_.is_new() && (stream_.progress().tail != 0 || head_ != 0);
    }
    bool start_over_if_wiped() noexcept;

    /// Frees the memory of records that are `age` nanoseconds old. Unless `takes_unread`, only of those that
    /// are read.
    void reclaim(Reclamation wanted, bool takes_unread);

    /// Forgets all that the lane holds, and all that was counted.
    void clear();
    void stop_writers() const noexcept;
    void mark_restart(const TimeMap& times) const noexcept {
        reader_.mark_restart(times.restarts(), [&] { return times.now(); });
    }

    /// Changes with each event, kept or lost.
    uint64_t activity() const noexcept { return reader_.head() + reader_.discarded(); }
    /// Whether writers need the collector now.
    bool is_pressing() const noexcept;

    StreamWriter& stream() noexcept { return stream_; }
    const StreamWriter& stream() const noexcept { return stream_; }
    const Tally& tally() const noexcept { return stream_.progress().tally; }

private:
    void drain_batch(const Transcoder& transcoder, Workspace& workspace);
    void skip(Loss cause) noexcept;
    void checkpoint();

    shm::LaneReader reader_;
    LaneMemory memory_;
    LaneReclaimer reclaimer_;
    uint32_t index_;
    shm::Geometry geometry_;
    shm::ChannelConfig config_;
    StreamWriter stream_;
    bool is_copy_;
    os::Mapping frozen_;
    bool has_lost_its_start_ = false;

    shm::Position head_ = 0;
    uint64_t discarded_ = 0;
    /// The size of the next record if it did not fit in the last batch; otherwise 0.
    uint32_t next_size_ = 0;
};

}  // namespace furrow::collector
