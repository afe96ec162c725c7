#include "shm/ring_writer.hpp"

#include "os/errno_guard.hpp"
#include "os/step.hpp"
#include "os/threads.hpp"
#include "shm/blob.hpp"
#include "shm/status.hpp"

namespace furrow::shm {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;
constexpr auto acquire = std::memory_order_acquire;
constexpr auto release = std::memory_order_release;

/// A debugger that steps through the sequence aborts it every time.
constexpr int max_interruptions = 8;
/// How long lossless writers give a dead collector to be replaced.
constexpr uint64_t orphan_timeout = 2 * os::second;
/// How long a lossless writer tries for a spare lane. Only stopped processes hold them all for that long.
constexpr uint64_t spare_timeout = 10 * os::second;
/// How long a writer waits for a collector that was preempted while it freed the memory ahead.
constexpr uint64_t barrier_timeout = 250 * os::millisecond;
constexpr uint32_t smallest_page = 4096;

/// Stands in the table for a lane that is not open. Its limit is its head, so nothing is ever written to it.
constinit Lane unopened{};

/// A thread id means something only in its own PID namespace; an owner elsewhere is left to the collector.
bool has_died(uint64_t owner, uint64_t own_identity) noexcept {
    const auto thread = static_cast<pid_t>(owner & (announced_owner - 1));
    const bool same_namespace = owner >> 32U == own_identity >> 32U && owner >> 32U != 0;
    return thread <= 0 || (same_namespace && os::has_ended(thread));
}

template <typename Number>
void raise_to(std::atomic<Number>& number, Number value) noexcept {
    Number seen = number.load(relaxed);
    while (seen < value && !number.compare_exchange_weak(seen, value, relaxed)) continue;
}

}  // namespace

SpareRecord::~SpareRecord() {
    if (lane_ == nullptr) return;
    FURROW_STEP("writer.spare_filled");
    // Release, both: the collector gets the record's bytes, and the next owner the head.
    lane_->head.store(next_, release);
    FURROW_STEP("writer.spare_committed");
    lane_->owner.store(0, release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    *note_ = nullptr;
}

void WritingThread::free_held_lanes() noexcept {
    is_noting_wait = false;
    for (Lane*& lane : held) {
        if (lane == nullptr) continue;
        // Release: the next owner gets the head, which this thread may have stored.
        if ((lane->owner.load(relaxed) & ~announced_owner) == identity) lane->owner.store(0, release);
        lane = nullptr;
    }
}

bool RingWriter::open(int rings, const SessionConfig& session, const ChannelConfig& channel,
                      const Status& status) noexcept {
    geometry_ = Geometry::of(session, channel);
    channel_ = channel;
    clock_ = session.clock;
    status_ = &status;
    if (!map_.open(rings, geometry_)) return false;
    tables_ = os::Mapping::anonymous(geometry_.lanes() * (sizeof *lanes_ + sizeof *mapped_bytes_));
    if (!tables_) return false;
    lanes_ = reinterpret_cast<std::atomic<Lane*>*>(tables_.data());
    mapped_bytes_ = reinterpret_cast<std::atomic<uint32_t>*>(lanes_ + geometry_.lanes());
    // Relaxed: no other thread has the writer yet.
    for (uint32_t index = 0; index < geometry_.lanes(); ++index) lanes_[index].store(&unopened, relaxed);
    cpu_lanes_ = {lanes_, (channel.flags & per_channel_flag) != 0 ? 0 : geometry_.cpu_lanes,
                  geometry_.mask()};
    return true;
}

/// Acquire: as in open_lane(). Relaxed: it is an estimate.
uint64_t RingWriter::committed_bytes() const noexcept {
    uint64_t bytes = 0;
    for (uint32_t index = 0; index < geometry_.lanes(); ++index)
        bytes += lanes_[index].load(acquire)->committed.load(relaxed);
    return bytes;
}

/// Acquire, with the collector's release: see make_room().
bool RingWriter::is_recording() const noexcept { return status_->recording.load(acquire) != 0; }

/// Relaxed, like all the counts: nothing else hangs on them.
void RingWriter::refuse(Refusal cause) noexcept {
    if (is_recording()) map_.header().refused[static_cast<size_t>(cause)].fetch_add(1, relaxed);
}

bool RingWriter::commit(std::byte* start, size_t size) noexcept {
    return commits_.attempt([&] {
        if (os::commit_pages(start, size)) return true;
        // The file may only be short, because of this program's RLIMIT_FSIZE. The collector lengthens it.
        wake_collector_if_asleep(*status_);
        return false;
    });
}

Lane* RingWriter::open_lane(uint32_t index) noexcept {
    // Acquire and release: a thread that finds the lane in the table finds it mapped.
    Lane* lane = lanes_[index].load(acquire);
    if (lane != &unopened) return lane;
    const os::ErrnoGuard keep_errno;
    std::byte* start = map_.map(index);
    if (start == nullptr || !commit(start, sizeof(Lane))) return nullptr;
    FURROW_STEP("writer.lane_committed");
    // Release: the collector touches the lane's page only once it is committed.
    used_flag(map_.header(), index).store(1, release);
    FURROW_STEP("writer.lane_announced");
    lane = reinterpret_cast<Lane*>(start);
    lanes_[index].store(lane, release);
    return lane;
}

void RingWriter::prepare(const rseq* area) noexcept {
    const uint32_t cpu = os::current_cpu(area);
    if (const os::Mapping lane = cpu < cpu_lanes_.count ? map_.map_in_passing(cpu) : os::Mapping())
        os::commit_pages(lane.data(), lane_data_offset + 1);
    os::map_committed_pages(reinterpret_cast<const std::byte*>(&map_.header()), 1);
}

/// During this process's first lap it also maps the pages that others have committed, which costs far less
/// than a fault on each. Relaxed: a stale number costs a needless call.
bool RingWriter::commit_data(uint32_t index, Lane& lane, uint32_t offset, uint32_t size) noexcept {
    const uint32_t end = std::min(offset + size, geometry_.lane_size);
    const bool first_lap = mapped_bytes_[index].load(relaxed) < geometry_.lane_size;
    // Nothing is known of its pages then. The limit's acquire in make_space() covers the flag.
    const uint32_t committed = lane.is_sparse.load(relaxed) != 0 ? 0 : lane.committed.load(relaxed);
    if (!first_lap && committed >= end) return true;
    if (channel_.wake_size != 0 && committed != 0 && geometry_.runs_short(end, committed))
        wake_collector_if_asleep(*status_);
    // A lane that is being opened has no committed guard yet.
    const uint32_t ready =
        committed == 0 ? offset : std::clamp(committed + guard_size, offset, end + guard_size);
    if (ready != offset) os::map_committed_pages(data_of(lane) + offset, ready - offset);
    if (ready != end + guard_size && !commit(data_of(lane) + ready, end + guard_size - ready)) return false;
    if (committed == 0 && offset + size > end && !commit(data_of(lane), offset + size - end + guard_size))
        return false;
    mapped_bytes_[index].fetch_add(first_lap ? size : 0, relaxed);
    FURROW_STEP("writer.memory_committed");
    raise_to(lane.committed, end);
    return true;
}

/// Moves the lane's limit past `size` more bytes. On a CPU's lane it stops at the end of the data.
RingWriter::Space RingWriter::make_space(uint32_t index, uint32_t size, Wait& wait) noexcept {
    Lane* lane = open_lane(index);
    if (lane == nullptr) return Space::no_memory;
    // Acquire, each, for this order. The limit comes before the status, so that the exchange below fails if
    // the session stops in between. The tail comes before the head, so that it cannot be ahead; its acquire
    // also orders the collector's reads before our writes.
    Position limit = lane->limit.load(acquire);
    if (!is_recording()) return Space::stopped;
    wait.tail = lane->tail.load(acquire);
    const Position head = lane->head.load(acquire);

    const uint32_t offset = head & geometry_.mask();
    if (!geometry_.is_spare(index)) size = std::min(size, geometry_.lane_size - offset);
    if (is_within(head + size, limit)) return Space::ready;

    const os::ErrnoGuard keep_errno;
    const uint32_t unread = bytes_between(wait.tail, head);
    auto window = static_cast<uint32_t>(os::round_up(offset + size, geometry_.step()) - offset);
    // Fresh memory takes microseconds a page, so no event commits more than it needs. The guard stays in that
    // page. Relaxed: as in commit_data().
    if (const uint32_t committed = lane->is_sparse.load(relaxed) != 0 ? 0 : lane->committed.load(relaxed);
        offset + window > committed && committed < geometry_.lane_size) {
        const uint64_t page_end = os::round_up(offset + size + guard_size, smallest_page);
        window = std::min(window, std::max(committed, static_cast<uint32_t>(page_end - guard_size)) - offset);
    }
    if (channel_.overwrite == 0) {
        const uint32_t usable = geometry_.lane_size - guard_size;
        // A thread that was held up after loading the tail sees more unread bytes than there are.
        if (unread > usable - size) return lane->tail.load(relaxed) == wait.tail ? Space::full : Space::ready;
        window = std::min(window, usable - unread);
    }
    // Acquire: once the barrier is gone, so are the pages behind it. One that is set after this load makes
    // the exchange below fail.
    if (const uint64_t barrier = lane->barrier.load(acquire);
        (barrier & has_barrier) != 0 && collector_is_alive(*status_)) {
        if (!is_within(head + size, barrier)) return Space::barred;
        window = std::min(window, bytes_between(head, barrier));
    }
    if (!commit_data(index, *lane, offset, window)) return Space::no_memory;
    // Relaxed: any head that was ever seen is a valid mark, and readers check its age. The flag is set
    // again only if a stray store has cleared it, since all CPUs share its cache line.
    lane->marks[offset / (geometry_.lane_size / mark_count)].store(head, relaxed);
    if (used_flag(map_.header(), index).load(relaxed) == 0) used_flag(map_.header(), index).store(1, relaxed);
    FURROW_STEP("writer.marked");
    // If it fails, another writer has moved the limit. The fence puts the limit before the bytes that it
    // allows: a reader that copied any of those then sees that it was overtaken.
    lane->limit.compare_exchange_strong(limit, head + window, std::memory_order_acq_rel);
    std::atomic_thread_fence(release);
    FURROW_STEP("writer.limit_moved");
    if (channel_.wake_size != 0 && unread + size >= channel_.wake_size) wake_collector_if_asleep(*status_);
    return Space::ready;
}

/// The buffer has room, so no event should be lost here. A stopped collector delays a program only once.
/// Relaxed: make_space() loads the barrier again.
bool RingWriter::outwait_barrier(const Lane& lane) noexcept {
    const uint64_t barrier = lane.barrier.load(relaxed);
    if (barrier == 0) return true;
    if (barrier == stuck_barrier_.load(relaxed)) return false;
    for (const uint64_t since = os::monotonic_now(); os::monotonic_now() - since < barrier_timeout;) {
        os::sleep_for(50 * os::microsecond);
        if (lane.barrier.load(relaxed) != barrier) return true;
    }
    stuck_barrier_.store(barrier, relaxed);
    return false;
}

bool RingWriter::wait_for_collector(Lane& lane, Wait& wait) noexcept {
    if (channel_.blocking_timeout == 0) return false;
    const uint64_t now = os::monotonic_now();
    if (wait.since == 0) wait.since = now;
    if (now - wait.since >= channel_.blocking_timeout) return false;
    if (collector_is_alive(*status_)) {
        orphaned_since_.store(0, relaxed);
    } else if (uint64_t since = 0; !orphaned_since_.compare_exchange_strong(since, now, relaxed)) {
        if (now > since + orphan_timeout) return false;
    }
    // Sequentially consistent, as in LaneReader::release(): either the collector sees the flag, or the
    // kernel sees the new tail.
    lane.writers_wait.store(1);
    FURROW_STEP("writer.waiting");
    wake_collector_if_asleep(*status_);
    const uint64_t left = channel_.blocking_timeout - (now - wait.since);
    os::futex_wait(&lane.tail, static_cast<uint32_t>(wait.tail), std::min(left, 20 * os::millisecond));
    wait.has_slept = true;
    return true;
}

/// Deals with what make_room() said. If it returns false, the event has been counted.
bool RingWriter::may_try_again(Space space, uint32_t index, Wait& wait) noexcept {
    if (space == Space::no_memory) refuse(Refusal::no_memory);
    if (space != Space::full && space != Space::barred) return space == Space::ready;
    const os::ErrnoGuard keep_errno;
    Lane& lane = *lanes_[index].load(relaxed);
    if ((space == Space::barred && outwait_barrier(lane)) || wait_for_collector(lane, wait)) return true;
    // Only now and then: a frozen collector would otherwise cost each lost event a system call.
    if (lane.discarded.fetch_add(1, relaxed) % 256 == 0) wake_collector_if_asleep(*status_);
    return false;
}

/// Call it once there is space. Returns whether an event may have taken some of that.
bool RingWriter::tell_of_wait(WritingThread& thread, Wait& wait) noexcept {
    if (!std::exchange(wait.has_slept, false) || thread.note_wait == nullptr) return false;
    const uint64_t now = os::monotonic_now();
    thread.untold_wait += now - std::max(wait.since, wait.told_until);
    if (std::exchange(thread.is_noting_wait, true)) return false;
    thread.note_wait(std::exchange(thread.untold_wait, 0));
    thread.is_noting_wait = false;
    wait.told_until = os::monotonic_now();
    return true;
}

bool RingWriter::make_space_on_cpu(WritingThread& thread, uint32_t size, Wait& wait) noexcept {
    rseq* const area = thread.area;
    const uint32_t cpu = os::current_cpu(area);
    if (cpu >= geometry_.cpu_lanes) return true;
    if (const os::ErrnoGuard keep_errno; map_.map(cpu) == nullptr) {
        // Without address space for this CPU's lane, a spare one that is mapped may still serve.
        wait.interruptions = max_interruptions;
        return true;
    }
    const Space space = make_space(cpu, size, wait);
    if (space != Space::ready) return may_try_again(space, cpu, wait);
    if (tell_of_wait(thread, wait)) return true;
    // The orderings are those of try_append().
    Lane& lane = *lanes_[cpu].load(acquire);
    const Position head = lane.head.load(relaxed);
    const uint32_t offset = head & geometry_.mask();
    const uint32_t rest = geometry_.lane_size - offset;
    if (rest < size && is_within(head + rest, lane.limit.load(acquire))) {
        FURROW_STEP("writer.at_lane_end");
        static constexpr std::byte nothing[os::restartable_copy_excess]{};
        std::byte* place = data_of(lane) + offset;
        // If it is interrupted, the next try comes here again.
        if (!os::restartable_copy(area, cpu, &lane.head, head, head + rest, place, skip_to_start, nothing,
                                  0)) {
            ++wait.interruptions;
        }
    }
    return true;
}

void RingWriter::append(WritingThread& thread, const RecordLabel* label) noexcept {
    const RecordLabel own = load<RecordLabel>(label);
    for (Wait wait; wait.interruptions < max_interruptions;) {
        // After a sleep, another thread may have made the space. The wait has to be told first all the same.
        const Attempt attempt =
            wait.has_slept && os::current_cpu(thread.area) < geometry_.cpu_lanes
                ? Attempt::no_space
                : try_append(cpu_lanes_, thread.area, label, own.size, [this] { return read_clock(); });
        if (attempt == Attempt::committed) return;
        if (attempt == Attempt::no_lane) break;
        if (attempt == Attempt::interrupted) {
            ++wait.interruptions;
        } else if (!make_space_on_cpu(thread, padded(own.size), wait)) {
            return;
        }
    }
    const uint32_t content_size = own.size - sizeof(RecordHeader);
    if (SpareRecord record = reserve(thread, own.id, content_size))
        record.output().put(label + 1, content_size);
}

/// Each CPU starts with a different lane, unless they are to share one. If it returns false, the event has
/// been counted.
bool RingWriter::take_spare(WritingThread& thread, uint32_t cpu, uint32_t& index, Lane*& note) noexcept {
    constexpr int brief_rounds = 50;
    const uint64_t self =
        thread.identity | (announced_namespace_ == thread.identity >> 32U ? announced_owner : 0);
    uint64_t since = 0;
    for (int round = 0;; ++round) {
        bool any_open = false;
        bool may_open = true;
        for (uint32_t tried = 0, spare = (channel_.flags & per_channel_flag) != 0 ? 0 : cpu;
             tried < geometry_.spare_lanes; ++tried, ++spare) {
            if (spare >= geometry_.spare_lanes) spare %= geometry_.spare_lanes;
            index = geometry_.cpu_lanes + spare;
            // After one failure the others would only take address space.
            const bool is_open = lanes_[index].load(relaxed) != &unopened;
            Lane* lane = is_open || may_open ? open_lane(index) : nullptr;
            if (lane == nullptr) {
                may_open = false;
                continue;
            }
            any_open = true;
            uint64_t owner = lane->owner.load(relaxed);
            if (owner != 0) {
                const os::ErrnoGuard keep_errno;
                const bool is_known = std::exchange(thread.last_checked_owner, owner) == owner;
                if ((round == 0 && is_known) || !has_died(owner, self)) continue;
            }
            // The note comes first, since a signal handler may jump away at any instruction.
            note = lane;
            std::atomic_signal_fence(std::memory_order_seq_cst);
            // Acquire: the head that the last owner left.
            if (lane->owner.compare_exchange_strong(owner, self, acquire)) return true;
        }
        const os::ErrnoGuard keep_errno;
        if (any_open && round < brief_rounds) {
            // The owners were most likely preempted in mid-record.
            os::sleep_for(20 * os::microsecond);
            continue;
        }
        if (since == 0) since = os::monotonic_now();
        const bool may_wait =
            os::monotonic_now() - since < std::min(channel_.blocking_timeout, spare_timeout);
        if (!any_open || !may_wait || !is_recording()) {
            refuse(any_open ? Refusal::lanes_busy : Refusal::no_memory);
            return false;
        }
        os::sleep_for(os::millisecond);
    }
}

// Relaxed: the head is this writer's own. Acquire and release: as in try_append().
void RingWriter::append_for(uint32_t cpu, std::span<const std::byte> record) noexcept {
    const uint32_t index = cpu % geometry_.cpu_lanes;
    const uint32_t size = padded(static_cast<uint32_t>(record.size()));
    for (Wait wait;;) {
        Lane& lane = *lanes_[index].load(acquire);
        const Position head = lane.head.load(relaxed);
        const uint32_t offset = head & geometry_.mask();
        const uint32_t step = std::min(size, geometry_.lane_size - offset);
        if (!is_within(head + step, lane.limit.load(acquire))) {
            if (!may_try_again(make_space(index, size, wait), index, wait)) return;
        } else if (step < size) {
            std::memcpy(data_of(lane) + offset, &skip_to_start, sizeof skip_to_start);
            lane.head.store(head + step, release);
        } else {
            std::memcpy(data_of(lane) + offset, record.data(), record.size());
            return lane.head.store(head + one_event + size, release);
        }
    }
}

/// Readers merge lanes by time, so a coarse counter must tick between a thread's records on two. The records
/// on its CPU's lane know nothing of this one.
uint64_t RingWriter::time_for_spare(WritingThread& thread, const Lane& lane) const noexcept {
    // These take longer than a tick of the slowest counter, of 1 MHz. A program may replace other clocks with
    // one that stands still.
    constexpr int max_readings = 256;
    const auto first_time_after = [this](uint64_t earlier) {
        uint64_t time = read_clock();
        for (int count = 0; time == earlier && clock_ != Clock::plug_in && count < max_readings; ++count)
            time = read_clock();
        return time;
    };
    if (os::current_cpu(thread.area) < cpu_lanes_.count) {
        thread.last_time = first_time_after(read_clock());
        first_time_after(thread.last_time);
    } else {
        thread.last_time = &lane == thread.last_spare ? read_clock() : first_time_after(thread.last_time);
    }
    thread.last_spare = &lane;
    return thread.last_time;
}

SpareRecord RingWriter::reserve(WritingThread& thread, uint32_t id, uint64_t content_size) noexcept {
    const uint32_t cpu = cpu_number(thread.area);
    const uint64_t whole_size = sizeof(RecordHeader) + sizeof cpu + content_size;
    if (whole_size > geometry_.largest_record()) {
        raise_to(map_.header().largest_refused, whole_size);
        refuse(Refusal::too_large);
        return {};
    }
    const auto size = static_cast<uint32_t>(whole_size);
    uint32_t index = 0;
    Lane*& note = *std::find(std::begin(thread.held), std::end(thread.held) - 1, nullptr);
    for (Wait wait; take_spare(thread, cpu, index, note);) {
        FURROW_STEP("writer.spare_taken");
        // Relaxed, both: take_spare() has loaded the one and acquired the other.
        Lane& lane = *lanes_[index].load(relaxed);
        const Position head = lane.head.load(relaxed);
        const Position next = head + one_event + padded(size);
        // Acquire: as in try_append().
        const auto fits = [&] { return is_within(next, lane.limit.load(acquire)); };
        const Space space = fits() ? Space::ready : make_space(index, padded(size), wait);
        if (space == Space::ready && fits() && wait.has_slept) {
            // Release, as below.
            lane.owner.store(0, release);
            tell_of_wait(thread, wait);
            continue;
        }
        if (space == Space::ready && fits()) {
            const uint64_t time = time_for_spare(thread, lane);
            Output output(data_of(lane), geometry_.lane_size, head & geometry_.mask());
            output.put(RecordHeader{time, size, id});
            output.put(cpu);
            FURROW_STEP("writer.spare_begun");
            return {lane, note, next, output};
        }
        // No lane is held while its writer waits. Release: the next owner acquires what we did.
        lane.owner.store(0, release);
        if (!may_try_again(space, index, wait)) break;
    }
    note = nullptr;
    return {};
}

}  // namespace furrow::shm
