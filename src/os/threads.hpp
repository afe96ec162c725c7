#pragma once

#include <pthread.h>

#include <cerrno>
#include <csignal>

#include "os/sandbox.hpp"

namespace furrow::os {

/// The kernel's id of a thread, without a system call. libc makes the id of the thread's clock from it, in
/// the way that the kernel defines.
inline pid_t id_of(pthread_t thread) noexcept {
    clockid_t clock = 0;
    pthread_getcpuclockid(thread, &clock);
    return ~(clock >> 3);
}

/// Whether no thread of any process has this id. False where a sandbox forbids the question.
inline bool has_ended(pid_t thread) noexcept {
    return may_make(Calls::liveness) && kill(thread, 0) != 0 && errno == ESRCH;
}

}  // namespace furrow::os
