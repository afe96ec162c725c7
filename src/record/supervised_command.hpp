#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "os/process.hpp"
#include "record/signal_witness.hpp"

namespace furrow::record {

/// Blocks, in this thread and those that it starts, the signals that a SupervisedCommand handles. They stay
/// blocked, so that a late one cannot cut the trace short. Returns the mask from before.
sigset_t block_supervised_signals();

/// A command that this process stands in for: it passes on the signals that have not reached the command by
/// themselves, holds none of its files open but standard error, and adopts its orphans.
class SupervisedCommand {
public:
    /// `on_change` is called on another thread, whenever one of the answers below may have changed.
    SupervisedCommand(os::Launch launch, std::function<void()> on_change);
    ~SupervisedCommand();

    bool has_ended() const noexcept { return wait_status_ >= 0; }
    /// As from waitpid().
    int wait_status() const noexcept { return wait_status_; }
    bool has_descendants() const noexcept { return has_descendants_; }
    /// Whether somebody has asked this process to end, by Ctrl-C or the like.
    bool was_interrupted() const noexcept { return was_interrupted_; }
    bool has_got_sigint() const noexcept { return has_got_sigint_; }

    /// Sends it SIGTERM, unless it has ended.
    void terminate() const;

private:
    void handle_signals();
    void reap();
    void pass_on(siginfo_t signal);
    bool has_reached_command(const siginfo_t& signal);

    // Once the thread runs, only it uses these two.
    SignalWitness witness_;
    sigset_t came_before_start_{};

    pid_t child_ = 0;
    std::function<void()> on_change_;
    // Sequentially consistent: none is on a path that matters for speed.
    std::atomic<int> wait_status_{-1};
    std::atomic<bool> has_descendants_{true};
    std::atomic<bool> was_interrupted_{false};
    std::atomic<bool> has_got_sigint_{false};
    std::atomic<bool> is_finished_{false};
    std::thread thread_;
};

}  // namespace furrow::record
