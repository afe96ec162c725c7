#pragma once

#include <span>

#include <optional>

#include "os/mapping.hpp"
#include "os/time_namespace.hpp"
#include "shm/cpu_append.hpp"
#include "shm/lane_map.hpp"
#include "shm/output.hpp"
#include "shm/overrides.hpp"

namespace furrow::shm {

/// What the lanes need to know of a writing thread. Only that thread and its signal handlers use it.
struct WritingThread {
    rseq* area;
    uint64_t identity;  // as in Lane::owner
    /// Told of the nanoseconds that an event has waited for space, before that event takes its time. It may
    /// write an event itself.
    void (*note_wait)(uint64_t) = nullptr;
    /// What it has yet to be told. The flag is set while it runs.
    uint64_t untold_wait = 0;
    bool is_noting_wait = false;
    const Lane* last_spare = nullptr;
    uint64_t last_time = 0;
    /// The last lane owner that this thread has checked for liveness, to save a system call per event.
    uint64_t last_checked_owner = 0;
    /// The spare lanes that it may hold: one for its event, and one for each signal handler's. Null for none.
    Lane* held[4] = {};

    /// Frees the lanes of events that will never be resumed. Their records have published nothing.
    void free_held_lanes() noexcept;
};

/// A record in the making on a spare lane. Destroying it commits the record and frees the lane.
class SpareRecord {
public:
    SpareRecord() = default;
    /// `note` is the entry of WritingThread::held.
    SpareRecord(Lane& lane, Lane*& note, Position next, const Output& output) noexcept
        : lane_(&lane), note_(&note), next_(next), output_(output) {}
    SpareRecord(const SpareRecord&) = delete;
    SpareRecord& operator=(const SpareRecord&) = delete;
    ~SpareRecord();

    /// False if the event was dropped and counted as lost.
    explicit operator bool() const noexcept { return lane_ != nullptr; }
    Output& output() noexcept { return output_; }

private:
    Lane* lane_ = nullptr;
    Lane** note_ = nullptr;
    Position next_ = 0;
    Output output_;
};

/// A process's writing end of one rings file. After open(), every method may be called by any thread or
/// signal handler, keeps errno, and either commits an event or counts it as lost.
class RingWriter {
public:
    /// The descriptor is not kept; `status` must outlive the writer. On failure errno has the cause.
    bool open(int rings, const SessionConfig& session, const ChannelConfig& channel,
              const Status& status) noexcept;
    /// Call before other threads use the writer. The process keeps its Presence for as long as it writes.
    void set_announced_namespace(std::optional<uint32_t> number) noexcept { announced_namespace_ = number; }

    /// Commits the first pages of the lane of the calling thread's CPU, which spares the first event that.
    void prepare(const rseq* area) noexcept;

    /// No more than this of the lanes that the process has opened can be in its memory.
    uint64_t committed_bytes() const noexcept;
    LaneMap& map() noexcept { return map_; }
    const CpuLanes& cpu_lanes() const noexcept { return cpu_lanes_; }
    Clock clock() const noexcept { return clock_; }
    uint64_t read_clock() const noexcept {
        if (clock_ == Clock::counter) return os::read_counter();
        // A process without the plug-in does not join such a session.
        return clock_ == Clock::monotonic ? os::host_monotonic_now()
                                          : clock_override.load(std::memory_order_relaxed)();
    }

    /// Appends a record of at most largest_cpu_record bytes, laid out as for try_append().
    void append(WritingThread& thread, const RecordLabel* label) noexcept;

    /// Starts a record of any size. The caller puts exactly `content_size` bytes: contexts and payload.
    SpareRecord reserve(WritingThread& thread, uint32_t id, uint64_t content_size) noexcept;

    /// For the only writer of a channel, which tells of what has happened elsewhere. Appends a whole record
    /// of at most largest_cpu_record bytes to that CPU's lane, with the time that it has. Times must not
    /// fall.
    void append_for(uint32_t cpu, std::span<const std::byte> record) noexcept;

    void refuse(Refusal cause) noexcept;

private:
    enum class Space { ready, full, barred, no_memory, stopped };
    struct Wait {
        uint64_t since = 0;
        Position tail = 0;
        int interruptions = 0;
        /// The time up to which WritingThread::note_wait has been told of it.
        uint64_t told_until = 0;
        bool has_slept = false;
    };

    bool is_recording() const noexcept;

    Lane* open_lane(uint32_t index) noexcept;
    bool commit(std::byte* start, size_t size) noexcept;
    bool commit_data(uint32_t index, Lane& lane, uint32_t offset, uint32_t size) noexcept;
    Space make_space(uint32_t index, uint32_t size, Wait& wait) noexcept;
    bool make_space_on_cpu(WritingThread& thread, uint32_t size, Wait& wait) noexcept;
    static bool tell_of_wait(WritingThread& thread, Wait& wait) noexcept;
    bool may_try_again(Space space, uint32_t index, Wait& wait) noexcept;
    bool outwait_barrier(const Lane& lane) noexcept;
    bool wait_for_collector(Lane& lane, Wait& wait) noexcept;
    uint64_t time_for_spare(WritingThread& thread, const Lane& lane) const noexcept;
    bool take_spare(WritingThread& thread, uint32_t cpu, uint32_t& index, Lane*& note) noexcept;

    LaneMap map_;
    /// This process's two arrays, with an entry for each lane.
    os::Mapping tables_;
    std::atomic<Lane*>* lanes_ = nullptr;
    std::atomic<uint32_t>* mapped_bytes_ = nullptr;

    CpuLanes cpu_lanes_;
    Geometry geometry_;
    ChannelConfig channel_{};
    Clock clock_ = Clock::counter;
    const Status* status_ = nullptr;
    std::optional<uint32_t> announced_namespace_;

    /// Relaxed: it is a hint, for which any recent value will do.
    std::atomic<uint64_t> orphaned_since_{0};
    /// The last barrier that did not move while a writer waited. Relaxed: a stale one costs another wait.
    std::atomic<uint64_t> stuck_barrier_{0};
    os::Backoff commits_;
};

}  // namespace furrow::shm
