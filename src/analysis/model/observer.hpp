#pragma once

#include "analysis/model/processes.hpp"
#include "analysis/model/stack_table.hpp"
#include "ctf/reader/trace.hpp"

// What a Pass reports to its observers. Times are nanoseconds since the epoch, and zero in a trace without a
// clock.
namespace furrow::analysis {

struct Call {
    /// `unwound` is for one that longjmp() or an exception left, or whose exit was lost.
    enum class End : uint8_t { returned, unwound, unfinished };

    /// The location id of the function's first instruction: see Pass::function_of().
    LocationId function = no_location;
    int64_t begin = 0;
    /// It began in the process that forked this one, and has been counted there.
    bool is_inherited = false;
    /// A call is reported in parts if its thread switches to another stack and back. This part is not the
    /// last.
    bool is_suspended = false;
    /// It began before the trace, and `begin` is its thread's first event.
    bool lacks_entry = false;
    /// Set at its end.
    End end = End::returned;
    /// Nanoseconds of its earlier parts, without what is left out.
    uint64_t earlier_time = 0;
    /// At its end: the nanoseconds of this part for which its thread waited for the collector, or its events
    /// are missing.
    uint64_t left_out = 0;
};

struct Range {
    /// A small number that is the same for equal names; see Pass::range_name().
    uint32_t name = 0;
    /// Unique in the pass.
    uint64_t id = 0;
    /// The thread that began it.
    const Thread* thread = nullptr;
    int64_t begin = 0;
    /// Whether it is paired by a key, so that another thread may end it.
    bool crosses_threads = false;
    /// A small number that no other open range has. An observer can use it as an index for its own state.
    uint32_t slot = 0;
    /// At its end: another CPU has lost events meanwhile. If its thread went there and came back, the end may
    /// be that of a later range.
    bool is_doubtful = false;
    /// At its end: the nanoseconds for which the thread that began it has waited for the collector meanwhile.
    uint64_t left_out = 0;
};

/// Furrow's traces hold these numbers. A read-write lock is taken for reading or for writing.
enum class LockKind : uint8_t { mutex, read, write, spin, semaphore, condition };

/// A wait for a lock, or the time for which it was held.
struct LockSpan {
    /// A small number that is different for each lock; see Pass::lock().
    uint32_t lock = 0;
    /// The call that locks: see Pass::frames_of(). no_location without the `ip` context.
    LocationId site = no_location;
    const Thread* thread = nullptr;
    int64_t begin = 0;
    int64_t end = 0;
    LockKind kind = LockKind::mutex;
};

enum class WaitOutcome : uint8_t { acquired, acquired_after_another, failed, unfinished };

/// A sampled block stands for those that were passed over too: `size` and `count` are then estimates for all
/// of them.
struct Block {
    uint64_t size = 0;
    StackNumber stack = 0;
    /// The number of the thread that allocated it.
    uint32_t thread = 0;
    /// When it was allocated.
    int64_t time = 0;
    uint32_t count = 1;
    /// When it is freed: its thread has neither allocated nor freed another block meanwhile.
    bool is_temporary = false;
};

/// What an observer wants to hear of. The pass skips the tracker of a topic that no observer wants.
struct Topics {
    bool calls = false;
    bool ranges = false;
    bool locks = false;
    bool heap = false;
    /// event_met(), instant() and counter_changed().
    bool events = false;
    /// Pass::histories(), after the run.
    bool histories = false;
};

/// Its methods are called in the order of time, unless they say otherwise. A process is described before its
/// threads, and a thread before anything that it does. References to them last until the pass runs again.
class Observer {
public:
    virtual ~Observer() = default;
    virtual Topics topics() const = 0;

    /// Called at the first event of a process or thread, and whenever its name changes.
    virtual void process_described(const Process& /*process*/) {}
    virtual void thread_described(const Thread& /*thread*/) {}
    /// Called when Process::has_ended changes.
    virtual void process_ended(const Process& /*process*/, int64_t /*time*/) {}

    /// The calls of a thread nest, and every call gets an end. One that longjmp() or an exception left ends
    /// at the event that reveals this, and one that never returns ends with its thread or its process. Such
    /// ends may be reported late. So may the begin of a call, but never after another event of its thread.
    virtual void call_began(const Thread& /*thread*/, const Call& /*call*/) {}
    virtual void call_ended(const Thread& /*thread*/, const Call& /*call*/, int64_t /*end*/) {}
    /// Reports the exit of a call that began before the trace, and so encloses all the thread's calls so far.
    /// It replaces call_began(), and call_ended() follows at once. It is never called after
    /// Pass::look_ahead().
    virtual void call_was_open(const Thread& /*thread*/, const Call& /*call*/) {}
    /// The arguments or the result of the thread's innermost call, as `role` says. It needs the topic
    /// `events` too, and a pass that is not pipelined.
    virtual void call_detailed(const Thread& /*thread*/, const ctf::Event& /*event*/, Role /*role*/) {}

    /// Ranges may overlap without nesting, even in one thread. Each one ends; if its own end is missing, that
    /// is reported late, with a null `event`.
    virtual void range_began(const Range& /*range*/, const ctf::Event& /*event*/) {}
    virtual void range_ended(const Range& /*range*/, int64_t /*end*/, const ctf::Event* /*event*/) {}
    /// An end without a begin that tells its range's duration. Neither of the two above is called for it.
    virtual void range_was_open(const Range& /*range*/, int64_t /*end*/, const ctf::Event& /*event*/) {}

    /// Waits and holds are reported at their ends. A trylock is a wait of no length. A thread's holds may
    /// overlap without nesting, and several threads may hold a semaphore, or a lock for reading. A wait on a
    /// condition variable is reported here too, and has no hold.
    virtual void lock_waited(const LockSpan& /*wait*/, WaitOutcome /*outcome*/) {}
    virtual void lock_held(const LockSpan& /*hold*/, bool /*is_finished*/) {}

    /// `live_bytes` is what the thread's process has allocated and not freed, after the change.
    virtual void block_allocated(const Thread& /*thread*/, const Block& /*block*/, int64_t /*time*/,
                                 uint64_t /*live_bytes*/) {}
    /// A block from before the selection's window, which begins at `time`.
    virtual void block_was_live(const Thread& thread, const Block& block, int64_t time, uint64_t live_bytes) {
        block_allocated(thread, block, time, live_bytes);
    }
    virtual void block_freed(const Thread& /*thread*/, const Block& /*block*/, int64_t /*time*/,
                             uint64_t /*live_bytes*/) {}

    /// Anonymous memory that the program has mapped by itself with that stack has grown by `bytes`, or
    /// shrunk. What cannot be read or written does not count.
    virtual void mapping_changed(const Process& /*process*/, StackNumber /*stack*/, int64_t /*bytes*/,
                                 int64_t /*time*/) {}
    /// `peak_bytes` is the most that the process has had so far. Neither has its shared memory.
    virtual void resident_memory_sampled(const Process& /*process*/, uint64_t /*bytes*/,
                                         uint64_t /*peak_bytes*/, int64_t /*time*/) {}

    /// Called for every event, before any other method is called for it, except for a late entry's call.
    virtual void event_met(const Thread& /*thread*/, const ctf::Event& /*event*/, int64_t /*time*/) {}
    /// An event that is none of the other things here and does not describe a process; also the end of a
    /// range whose begin is missing.
    virtual void instant(const Thread& /*thread*/, const ctf::Event& /*event*/, int64_t /*time*/) {}
    /// The counter's name is the event's.
    virtual void counter_changed(const Thread& /*thread*/, const ctf::Event& /*event*/, int64_t /*time*/,
                                 double /*value*/) {}

    /// Reports discarded events or lost packets, up to one packet before they occur.
    virtual void events_lost(const ctf::Notice& /*loss*/) {}
};

/// A tracker gets the list of those that want its topic.
using Observers = std::vector<Observer*>;

}  // namespace furrow::analysis
