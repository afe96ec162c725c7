#include "io/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "text/quantity.hpp"

namespace furrow::io {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds quiet_time{500};
constexpr std::chrono::milliseconds interval{100};

bool is_in_foreground() {
    // A terminal that is not this process's own has no foreground to disturb.
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground <= 0 || foreground == getpgrp();
}

}  // namespace

void Progress::start(uint64_t total_bytes) {
    total_bytes_ = total_bytes;
    next_update_ = SteadyClock::now() + quiet_time;
    const char* terminal = std::getenv("TERM");
    is_enabled_ = total_bytes > 0 && isatty(STDERR_FILENO) == 1 &&
                  (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void Progress::update(uint64_t bytes) {
    if (!is_enabled_ || SteadyClock::now() < next_update_) return;
    next_update_ = SteadyClock::now() + interval;
    if (!is_in_foreground()) return;
    const double part = static_cast<double>(bytes) / static_cast<double>(total_bytes_);
    std::fputs(fmt::format("\rfurrow: read {:.0f}% of {}\033[K", 100 * part, text::format_size(total_bytes_))
                   .c_str(),
               stderr);
    is_shown_ = true;
}

void Progress::end() {
    erase();
    is_enabled_ = false;
}

void Progress::erase() {
    if (is_shown_) std::fputs("\r\033[K", stderr);
    if (is_enabled_) next_update_ = SteadyClock::now() + quiet_time;
    is_shown_ = false;
}

}  // namespace furrow::io
