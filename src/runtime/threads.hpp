#pragma once

#include <atomic>
#include <cstdint>

#include "shm/ring_writer.hpp"

// What the runtime knows of each thread that traces, and how it learns that none still uses an old plan.
namespace furrow::runtime {

/// Lives in memory that fork() wipes, so that a child never takes it for its own. There is no hook at a
/// thread's exit: a new thread takes over the state of one that has died.
struct ThreadState {
    /// The thread's pointer, once the rest is filled in.
    const void* owner;
    /// The epoch in which the thread began to use plans; 0 while it uses none.
    std::atomic<uint64_t> reading_since;
    struct {
        int32_t process;
        int32_t thread;
    } ids;
    shm::WritingThread writing;
    /// The id of the thread that has claimed this state; 0 if none has.
    std::atomic<int32_t> claim;
    bool has_name;
    char name[17];
    /// Keeps neighbours off each other's cache lines, without asking the stack for that alignment.
    char padding[48];
};
static_assert(sizeof(ThreadState) == 128);

/// Never null. Initial-exec, since the other models may allocate on a thread's first access.
extern constinit thread_local ThreadState* current_thread [[gnu::tls_model("initial-exec")]];
extern constinit std::atomic<uint64_t> current_epoch;

[[gnu::always_inline]] inline bool is_own(const ThreadState& state) noexcept {
    return state.owner == __builtin_thread_pointer();
}

/// Marks the thread as using plans, and returns what end_reading() needs. Signal handlers may nest.
/// All relaxed: wait_for_readers() makes the kernel run the fence that readers leave out.
[[gnu::always_inline]] inline uint64_t begin_reading(ThreadState& state) noexcept {
    const uint64_t outer = state.reading_since.load(std::memory_order_relaxed);
    if (outer == 0) [[likely]] {
        state.reading_since.store(current_epoch.load(std::memory_order_relaxed), std::memory_order_relaxed);
    }
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return outer;
}

/// Release: the reads of the plan are over before it can be freed.
[[gnu::always_inline]] inline void end_reading(ThreadState& state, uint64_t outer) noexcept {
    state.reading_since.store(outer, std::memory_order_release);
}

/// The same for any thread, known or not. The token is opaque. Async-signal-safe.
uint64_t enter_reader() noexcept;
void leave_reader(uint64_t token) noexcept;

/// A thread while it uses plans, outside the quickest path.
class Reader {
public:
    Reader() noexcept;
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader();

    ThreadState& thread() const noexcept { return *state_; }

private:
    uint64_t token_;
    ThreadState* state_;
    /// Serves for one event when there is no memory for a lasting state.
    alignas(ThreadState) std::byte stand_in_[sizeof(ThreadState)];
};

/// Waits until every other thread has left the plans that it was using at the call. Returns false if one
/// has not after `patience` nanoseconds.
bool wait_for_readers(uint64_t patience) noexcept;

void forget_threads_after_fork() noexcept;

}  // namespace furrow::runtime
