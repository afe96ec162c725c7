#include "collector/drain/lane_drain.hpp"

#include "os/error.hpp"
#include "os/step.hpp"

namespace furrow::collector {

LaneDrain::LaneDrain(shm::Lane& lane, uint32_t index, const shm::Geometry& geometry,
                     const shm::ChannelConfig& config, const ChannelOutput& output)
    : reader_(lane, geometry, config.overwrite != 0),
      memory_(lane, index, geometry),
      reclaimer_(lane, geometry),
      index_(index),
      geometry_(geometry),
      config_(config),
      stream_(output, index, index % geometry.cpu_lanes),
      is_copy_(output.is_copy),
      head_(stream_.progress().tail) {}

bool LaneDrain::observe() noexcept {
    const Progress& progress = stream_.progress();
    // The mapping may hold substitute zero pages until reopen_rings() has run.
    if (was_wiped()) return false;
    // Undoes a stray store, and serves writers that an earlier collector left waiting.
    if (!is_copy_) reader_.release(progress.tail);
    // Load the count first: its events were lost before this head, or while the lane stood at it.
    discarded_ = reader_.discarded();
    head_ = reader_.head();
    if (!is_copy_) reclaimer_.note(head_);
    return head_ != progress.tail || discarded_ != progress.counts_seen[static_cast<size_t>(Loss::full)] ||
           progress.tally.lost() != progress.reported;
}

bool LaneDrain::start_over_if_wiped() noexcept {
    if (!was_wiped()) return false;
    Progress& progress = stream_.progress();
    // The number of wiped events is unknown, so count one.
    ++progress.tally[Loss::damaged];
    head_ = progress.tail = progress.counts_seen[static_cast<size_t>(Loss::full)] = 0;
    stream_.save();
    return true;
}

bool LaneDrain::is_pressing() const noexcept {
    const uint32_t unread = shm::bytes_between(stream_.progress().tail, reader_.head());
    return reader_.writers_wait() || (config_.wake_size != 0 && unread >= config_.wake_size);
}

void LaneDrain::drain(const Transcoder& transcoder, Workspace& workspace) {
    stream_.start_anew_if_cut();
    const shm::Position& tail = stream_.progress().tail;
    while (tail != head_) {
        if (!is_copy_ && config_.wake_size != 0) memory_.commit_ahead(stream_.may_wait());
        if (!stream_.wait_for_space()) return keep_count();
        if (reader_.is_plausible(tail, head_)) {
            drain_batch(transcoder, workspace);
        } else {
            skip(config_.overwrite != 0 ? Loss::overwritten : Loss::damaged);
        }
    }
    stream_.count_losses(Loss::full, discarded_);
    // Not at the present time: a writer may be about to commit an event with an earlier one.
    stream_.report_losses(0);
    checkpoint();
}

// The difference of two positions tells the events between them only up to 4 GiB, so the tail has to follow.
void LaneDrain::keep_count() {
    const Tally before = tally();
    if (config_.overwrite != 0 && !reader_.is_plausible(stream_.progress().tail, head_))
        skip(Loss::overwritten);
    stream_.count_losses(Loss::full, discarded_);
    if (tally().lost() != before.lost()) checkpoint();
}

uint64_t LaneDrain::waiting_events() const noexcept {
    const shm::Position tail = stream_.progress().tail;
    return reader_.is_plausible(tail, head_) ? shm::events_between(tail, head_) : 0;
}

void LaneDrain::give_up() {
    keep_count();
    stream_.progress().tally[Loss::unwritable] += waiting_events();
    stream_.progress().tail = head_;
    checkpoint();
}

void LaneDrain::freeze(uint64_t max_bytes) {
    frozen_ = os::Mapping::anonymous(geometry_.lane_stride());
    if (!frozen_) throw SystemError("cannot allocate memory for a snapshot");
    shm::Lane& copy = *new (frozen_.data()) shm::Lane{};
    shm::Position from = head_;
    // Only what is still there after the copy counts. If a writer went a whole lap meanwhile, that is
    // nothing.
    for (int tries = 0; tries < 10; ++tries, head_ = reader_.head()) {
        const shm::Position before = reader_.oldest(head_);
        reader_.copy_into(copy, before, head_);
        from = reader_.oldest(head_);
        if (!reader_.is_plausible(before, from)) from = before;
        if (from != head_ || reader_.head() == head_) break;
    }
    reader_ = shm::LaneReader(copy, geometry_, false);
    head_ = reader_.head();
    while (shm::bytes_between(from, head_) > max_bytes)
        from = reader_.after_record(from, head_, geometry_.is_spare(index_));
    stream_.progress().tail = from;
    has_lost_its_start_ = from != 0;
    // As with LTTng, the number of the first packet tells readers that there were earlier ones. One more than
    // the count of the earlier events, it also tells them how far two snapshots overlap.
    if (has_lost_its_start_) stream_.progress().sequence_number += uint64_t{1} + shm::events_between(0, from);
}

void LaneDrain::reclaim(Reclamation wanted, bool takes_unread) {
    if (!was_wiped()) reclaimer_.reclaim(wanted, takes_unread ? head_ : stream_.progress().tail);
}

void LaneDrain::clear() {
    stream_.count_losses(Loss::full, reader_.discarded());
    head_ = stream_.progress().tail = reader_.head();
    reader_.set_floor(head_);
    stream_.clear();
    checkpoint();
}

void LaneDrain::stop_writers() const noexcept {
    // A dead writer may have overwritten bytes up to the limit, so set the floor before the limit is reset.
    reader_.set_floor(reader_.oldest(reader_.head()));
    reader_.withdraw_space();
    FURROW_STEP("collector.room_withdrawn");
}

void LaneDrain::drain_batch(const Transcoder& transcoder, Workspace& workspace) {
    Progress& progress = stream_.progress();
    const shm::LaneReader::TimeBound bound = reader_.bound_after(progress.tail, head_);
    const uint32_t unread = shm::bytes_between(progress.tail, bound.end);
    const uint32_t needed = shm::padded(std::exchange(next_size_, 0));
    const uint32_t until_lane_end = geometry_.lane_size - (progress.tail & geometry_.mask());
    const uint32_t size = std::min(unread, std::max(std::min(config_.packet_size, until_lane_end), needed));
    const std::byte* records = reader_.address_of(progress.tail);
    // Only a record that wraps around the lane's end is copied first.
    if (size > until_lane_end) {
        reader_.copy(progress.tail, size, workspace.records(size));
        records = workspace.records(size);
    }

    for (uint32_t done = 0; done < size;) {
        const Batch batch{{records + done, size - done},
                          geometry_.lane_size - static_cast<uint32_t>(progress.tail & geometry_.mask()),
                          geometry_.is_spare(index_),
                          index_,
                          progress.time,
                          bound.latest_time};
        const Transcoded result = transcoder.transcode(batch, workspace.packet(size), stream_.written_keys());
        FURROW_STEP("collector.copied");
        if (!reader_.is_intact(progress.tail))
            return skip(config_.overwrite != 0 ? Loss::overwritten : Loss::damaged);
        const shm::Position reached = progress.tail + result.advance;
        // More records, or more bytes, than the head has counted.
        if (!reader_.is_plausible(reached, head_)) return skip(Loss::damaged);
        if (reached == head_) stream_.count_losses(Loss::full, discarded_);
        if (result.packet.events > 0) stream_.write(result.packet, reached);
        progress.tail = reached;
        if (reached != head_) checkpoint();

        done += static_cast<uint32_t>(result.advance);
        if (result.stop == Transcoded::incomplete && result.next_size <= unread - done) {
            next_size_ = result.next_size;
            return;
        }
        if (result.stop != Transcoded::packet_end) return skip(Loss::damaged);
    }
}

/// Gives up on the record at the tail, and on all up to the next place where one is known to start.
void LaneDrain::skip(Loss cause) noexcept {
    Progress& progress = stream_.progress();
    const shm::Position next = reader_.resume_after(progress.tail, head_);
    // With a damaged head the number of events is unknown, so count one.
    const bool is_counted = cause == Loss::overwritten || reader_.is_plausible(progress.tail, next);
    progress.tally[cause] += is_counted ? shm::events_between(progress.tail, next) : 1;
    progress.tail = next;
    has_lost_its_start_ = has_lost_its_start_ || cause == Loss::overwritten;
    // The events that were converted last may not have been written.
    stream_.written_keys().clear();
}

/// Saves before it releases: writers may reuse only the space that no successor would read again.
void LaneDrain::checkpoint() {
    stream_.save();
    FURROW_STEP("collector.checkpointed");
    reader_.release(stream_.progress().tail);
    FURROW_STEP("collector.released");
}

}  // namespace furrow::collector
