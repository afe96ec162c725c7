#pragma once

#include "preload/leaks/workspace.hpp"

namespace furrow::preload {

struct StoppedThread {
    int id;
    /// One that was about to be delivered, and has to be given back.
    int signal;
    enum : uint8_t { seized, stopped, gone, missed } state;
    uint64_t thread_pointer;
    /// The lowest address of its stack that it still uses.
    uint64_t stack_start;
    /// The general ones, and unless it is in a system call those for vectors.
    uint64_t registers[27 + 32];
};

/// Stops the process's other threads for as long as it lasts. A child process does that with ptrace(), which
/// unlike a signal needs none of a thread's stack, and cannot be blocked. The caller has blocked all signals.
class StoppedThreads {
public:
    /// `count` is how many threads the process has. If it `has_filter`, ptrace() may be a call that kills.
    StoppedThreads(size_t count, bool has_filter) noexcept;
    ~StoppedThreads();

    /// Calls `visit` with each thread that stands still.
    template <typename Visit>
    void for_each(Visit visit) const noexcept {
        for (const StoppedThread& thread : threads_.first(listed_)) {
            if (thread.state == StoppedThread::stopped) visit(thread);
        }
    }
    /// How many go on running.
    size_t missed() const noexcept { return missed_; }

    struct Exchange;

private:
    void await_stop() noexcept;

    Workspace<Exchange> exchange_;
    Workspace<StoppedThread> threads_;
    long child_ = -1;
    size_t listed_ = 0;
    size_t missed_;
};

}  // namespace furrow::preload
