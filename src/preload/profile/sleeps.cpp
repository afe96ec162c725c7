// A part of libfurrow-profile.so: the calls that wait for a time, a signal, a child or another thread's end.

#include <pthread.h>
#include <threads.h>

#include "preload/profile/tick_signal.hpp"
#include "preload/profile/waits.hpp"

using namespace furrow::preload;

// clang-format off
FURROW_BLOCKING(int, nanosleep, (const void* time, void* rest), (time, rest), Awaited::sleep)
FURROW_BLOCKING(int, clock_nanosleep, (int clock, int flags, const void* time, void* rest), (clock, flags, time, rest),
                Awaited::sleep)
FURROW_BLOCKING(int, usleep, (unsigned time), (time), Awaited::sleep)
FURROW_BLOCKING(unsigned, sleep, (unsigned time), (time), Awaited::sleep)
FURROW_BLOCKING(int, thrd_sleep, (const void* time, void* rest), (time, rest), Awaited::sleep)

FURROW_BLOCKING(int, pause, (), (), Awaited::signal)
FURROW_BLOCKING(int, sigsuspend, (const void* mask), (CallsMask(mask)), Awaited::signal)
FURROW_BLOCKING(int, sigwait, (const void* set, int* number), (set, number), Awaited::signal)
FURROW_BLOCKING(int, sigwaitinfo, (const void* set, void* signal), (set, signal), Awaited::signal)
FURROW_BLOCKING(int, sigtimedwait, (const void* set, void* signal, const void* time), (set, signal, time), Awaited::signal)

FURROW_BLOCKING(pid_t, wait, (int* status), (status), .kind = Awaited::child, .owner = result)
FURROW_BLOCKING(pid_t, waitpid, (pid_t child, int* status, int flags), (child, status, flags),
                .kind = Awaited::child, .owner = result)
FURROW_BLOCKING(pid_t, wait3, (int* status, int flags, void* usage), (status, flags, usage),
                .kind = Awaited::child, .owner = result)
FURROW_BLOCKING(pid_t, wait4, (pid_t child, int* status, int flags, void* usage), (child, status, flags, usage),
                .kind = Awaited::child, .owner = result)
FURROW_BLOCKING(int, system, (const char* command), (command), Awaited::child)
FURROW_BLOCKING(int, pclose, (void* stream), (stream), Awaited::child)
// clang-format on

namespace {

constinit Next<int(pthread_t, void**)> next_join{"pthread_join"};
constinit Next<int(thrd_t, int*)> next_c_join{"thrd_join"};

[[gnu::constructor]] void find_join() { find_early(next_join, next_c_join); }

/// The id of a thread's clock is the complement of the thread's own, above three bits for its kind.
pid_t id_of(pthread_t thread) noexcept {
    clockid_t clock = 0;
    return thread != 0 && pthread_getcpuclockid(thread, &clock) == 0 ? ~(clock >> 3) : 0;
}

}  // namespace

extern "C" FURROW_VISIBLE int pthread_join(pthread_t thread, void** value) {
    const pid_t id = id_of(thread);
    return timed(
        callers_frame(), [&] { return next_join(thread, value); },
        [&](int /*result*/) { return Wait{.kind = Awaited::thread, .owner = id}; });
}

extern "C" FURROW_VISIBLE int thrd_join(thrd_t thread, int* value) {
    const pid_t id = id_of(thread);
    return timed(
        callers_frame(), [&] { return next_c_join(thread, value); },
        [&](int /*result*/) { return Wait{.kind = Awaited::thread, .owner = id}; });
}
