#pragma once

#include <variant>

#include "analysis/timeline/departures.hpp"
#include "analysis/trackers/pass.hpp"

// A trace as slices on threads and counters on processes, which is what every timeline viewer shows.
namespace furrow::analysis {

/// `tasks` are the ranges that another thread may end. `sleeps` are waits on condition variables. `blocks`
/// (allocations) and `events` are instants.
enum class TrackKind : uint8_t { tasks, ranges, calls, waits, holds, sleeps, blocks, events };
constexpr size_t track_kind_count = 8;

/// What a process has beside its heap: the anonymous memory that it has mapped by itself, and all of its
/// memory that is resident.
enum class MemoryKind : uint8_t { mapped, resident };

struct Slice {
    TrackKind kind = TrackKind::calls;
    const Thread* thread = nullptr;
    /// A number that is unique within the kind: see Timeline::label_of().
    uint32_t name = 0;
    int64_t begin = 0;
    /// Of a range or a task: unique in the trace, and never zero.
    uint64_t id = 0;
    /// Of a wait or a hold: the call that locks.
    LocationId site = no_location;
    /// Whether it is a wait or a hold that lasted until the end of the trace, as in a deadlock.
    bool is_unfinished = false;
    /// Whether it is a wait that ended without the lock, as after a time-out.
    bool has_failed = false;
    /// Of a wait or a hold: whether the lock is taken for reading, which other readers do not hinder.
    bool is_for_reading = false;
    /// Of a block.
    uint64_t bytes = 0;
};

struct SliceLabel {
    std::string_view text;
    /// The function that a call is of, or the line that allocates; null for other slices.
    const symbols::Frame* frame = nullptr;
};

struct HeapSample {
    int64_t time = 0;
    const Process* process = nullptr;
    uint64_t process_bytes = 0;
    /// The thread that allocated the block, and how much of what it has allocated is live.
    uint32_t thread = 0;
    uint64_t thread_bytes = 0;
};

/// An integer if that can hold the value, since a double rounds large ones.
using CounterValue = std::variant<int64_t, double>;

/// Turns what a pass reports into a timeline, and hands that to the derived class as it goes. The page and
/// each export derive from it. The pass must have looked ahead, so that every call has a beginning.
class Timeline : public Observer {
public:
    explicit Timeline(Pass& pass) : pass_(pass) {}

    /// The result lasts until the next call. Looking up a function's name is slow the first time.
    SliceLabel label_of(TrackKind kind, uint32_t name);

    Topics topics() const final { return {true, true, true, true, true, true}; }

protected:
    /// Calls, ranges and tasks are reported at both ends. `event` is null for a call and for a missing end.
    virtual void slice_began(const Slice& slice, const ctf::Event* event) = 0;
    virtual void slice_ended(const Slice& slice, int64_t end, const ctf::Event* event) = 0;
    /// The other kinds are reported once, at their end. Only TrackKind::events has an `event`.
    virtual void slice_completed(const Slice& slice, int64_t end, const ctf::Event* event) = 0;
    virtual void heap_changed(const HeapSample& sample) = 0;
    virtual void memory_changed(const Process& process, MemoryKind kind, int64_t time, uint64_t bytes) = 0;
    /// The counter has the name of `event`.
    virtual void counter_sampled(const Process& process, const ctf::Event& event, int64_t time,
                                 CounterValue value) = 0;

    Pass& pass() const { return pass_; }

private:
    void process_ended(const Process& process, int64_t time) final;
    void call_began(const Thread& thread, const Call& call) final;
    void call_ended(const Thread& thread, const Call& call, int64_t end) final;
    void range_began(const Range& range, const ctf::Event& event) final;
    void range_ended(const Range& range, int64_t end, const ctf::Event* event) final;
    void lock_waited(const LockSpan& wait, WaitOutcome outcome) final;
    void lock_held(const LockSpan& hold, bool is_finished) final;
    void block_allocated(const Thread& thread, const Block& block, int64_t time, uint64_t live_bytes) final;
    void block_was_live(const Thread& thread, const Block& block, int64_t time, uint64_t live_bytes) final;
    void block_freed(const Thread& thread, const Block& block, int64_t time, uint64_t live_bytes) final;
    void mapping_changed(const Process& process, StackNumber stack, int64_t bytes, int64_t time) final;
    void resident_memory_sampled(const Process& process, uint64_t bytes, uint64_t peak_bytes,
                                 int64_t time) final;
    void instant(const Thread& thread, const ctf::Event& event, int64_t time) final;
    void counter_changed(const Thread& thread, const ctf::Event& event, int64_t time, double value) final;

    struct ProcessMemory {
        uint64_t mapped_bytes = 0;
        /// The numbers of the threads that have allocated.
        std::vector<uint32_t> allocators = {};
        bool has_samples = false;
        int64_t latest_change = INT64_MIN;
    };

    /// Brings to zero the heaps and the resident memory of the processes that have ended.
    void withdraw_others(const Process& active);

    Pass& pass_;
    Departures departures_;
    /// By process.
    std::vector<ProcessMemory> memories_;
    /// The texts of labels that have to be put together, by kind and name.
    std::array<std::vector<std::string>, track_kind_count> texts_;
    /// By event class.
    std::vector<const std::string*> event_names_;
    /// Live bytes, by the thread that allocated them; none for one that has not.
    std::vector<std::optional<uint64_t>> thread_bytes_;
};

}  // namespace furrow::analysis
