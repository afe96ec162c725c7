#pragma once

#include <csignal>

// How the timers share their signal with a program that knows nothing of them.
namespace furrow::preload {

/// It does nothing if its handler is taken away.
inline constexpr int tick_signal = SIGURG;

/// Returns false if the program already has a handler.
bool handle_ticks(void (*handler)(int, siginfo_t*, void*)) noexcept;
void unblock_ticks() noexcept;

/// The mask for a call such as ppoll(), with the signal added. A tick can be pending behind a mask that no
/// wrapper has seen, as after swapcontext(), and would then interrupt that call.
class CallsMask {
public:
    explicit CallsMask(const void* programs) noexcept;
    CallsMask(const CallsMask&) = delete;
    CallsMask& operator=(const CallsMask&) = delete;
    ~CallsMask() = default;

    // NOLINTNEXTLINE(google-explicit-constructor): it stands in an argument's place.
    operator const void*() const noexcept { return chosen_; }

private:
    const void* chosen_;
    sigset_t copy_{};
};

}  // namespace furrow::preload
