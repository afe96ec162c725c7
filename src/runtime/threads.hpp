#pragma once

#include <furrow/detail/shortcut.h>

#include <atomic>
#include <cstdint>

#include "shm/ring_writer.hpp"

// What the runtime knows of each thread that traces, and how it learns that none still uses an old plan.
namespace furrow::runtime {

/// Lives in memory that fork() wipes, so that a child never takes it for its own. There is no hook at a
/// thread's exit: a new thread takes over the state of one that has died.
struct ThreadState {
    /// First, where the shortcut looks for it.
    furrow_contexts contexts;
    /// The epoch in which the thread began to use plans; 0 while it uses none.
    std::atomic<uint64_t> reading_since;
    struct {
        int32_t process;
        int32_t thread;
    } ids;
    shm::WritingThread writing;
    /// The id of the thread that has claimed this state; 0 if none has.
    std::atomic<int32_t> claim;
    bool is_ready;
    bool has_name;
    char name[17];
    /// Keeps neighbours off each other's cache lines, without asking the stack for that alignment.
    char padding[16];
};
static_assert(sizeof(ThreadState) == 128);

/// Never null. Initial-exec, since the other models may allocate on a thread's first access.
extern constinit thread_local ThreadState* current_thread [[gnu::tls_model("initial-exec")]];

/// Between the two calls a thread may use plans. Signal handlers may nest. The token is opaque.
uint64_t enter_reader() noexcept;
void leave_reader(uint64_t token) noexcept;

/// A thread while it uses plans.
class Reader {
public:
    Reader() noexcept;
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader();

    ThreadState& thread() const noexcept { return *state_; }
    /// False in a signal handler that has interrupted another reader.
    bool is_outermost() const noexcept { return token_ == 0; }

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
