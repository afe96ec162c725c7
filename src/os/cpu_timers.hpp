#pragma once

#include <sys/utsname.h>

#include <cstdlib>
#include <utility>

namespace furrow::os {

/// Whether a timer on processor time sends its signal only as the thread returns to user mode. An older
/// kernel sends it from the interrupt, which can make a call that is about to block fail with EINTR.
inline bool cpu_timers_spare_calls() noexcept {
#if defined(__x86_64__)
    constexpr std::pair<long, long> first{5, 10};
#else
    constexpr std::pair<long, long> first{5, 16};
#endif
    utsname system{};
    if (uname(&system) != 0) return false;
    char* rest = nullptr;
    const long major = std::strtol(system.release, &rest, 10);
    return *rest == '.' && std::pair(major, std::strtol(rest + 1, nullptr, 10)) >= first;
}

}  // namespace furrow::os
