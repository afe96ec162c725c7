#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "os/process.hpp"

namespace furrow::session {

/// Blocks, in this thread and those that it starts, the signals that a SupervisedCommand handles. They stay
/// blocked, so that a late one cannot cut the trace short. Returns the mask from before.
sigset_t block_supervised_signals();

/// A command that this process stands in for: it passes signals on, and adopts the command's orphans.
class SupervisedCommand {
public:
    /// `on_change` is called on another thread, whenever one of the answers below may have changed.
    SupervisedCommand(const os::Launch& launch, std::function<void()> on_change);
    ~SupervisedCommand();

    bool has_ended() const noexcept { return exit_status_ >= 0; }
    /// As a shell gives it.
    int exit_status() const noexcept { return exit_status_; }
    bool has_descendants() const noexcept { return has_descendants_; }
    /// Whether somebody has asked this process to end, by Ctrl-C or the like.
    bool was_interrupted() const noexcept { return was_interrupted_; }

private:
    void handle_signals();
    void reap();

    pid_t child_ = 0;
    std::function<void()> on_change_;
    // Sequentially consistent: none is on a path that matters for speed.
    std::atomic<int> exit_status_{-1};
    std::atomic<bool> has_descendants_{true};
    std::atomic<bool> was_interrupted_{false};
    std::atomic<bool> is_finished_{false};
    std::thread thread_;
};

}  // namespace furrow::session
