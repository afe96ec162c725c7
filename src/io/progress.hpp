#pragma once

#include <chrono>
#include <cstdint>

namespace furrow::io {

/// One line on standard error, if that is a terminal, once the work has taken a while.
class Progress {
public:
    Progress() = default;
    Progress(const Progress&) = delete;
    ~Progress() { erase(); }

    void start(uint64_t total_bytes);
    /// Does nothing before start() or after end().
    void update(uint64_t bytes);
    void end();
    /// Before anything else is written to the terminal. The line comes back after a quiet while.
    void erase();

private:
    uint64_t total_bytes_ = 0;
    bool is_enabled_ = false;
    bool is_shown_ = false;
    std::chrono::steady_clock::time_point next_update_;
};

}  // namespace furrow::io
