// A part of libfurrow-profile.so: samples where the kernel refuses perf_event_open(). FURROW_PROFILE_RATE
// switches it on. Each thread gets a timer on its own processor time.
//
// The kernel sends such a timer's signal only as the thread returns to user mode, so it interrupts no call,
// provided that it is never left pending behind a mask.

#include "preload/profile/timers.hpp"
#include "os/newer_names.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "os/clock.hpp"
#include "os/cpu_timers.hpp"
#include "preload/profile/tick_signal.hpp"
#include "preload/profile/waits.hpp"

namespace furrow::preload {
namespace {

/// It is a multiple of any size of a page.
constexpr size_t guard_size = 64U << 10U;
constexpr size_t smallest_signal_stack = 256U << 10U;
constexpr size_t largest_signal_stack = 64U << 20U;

/// The fields are totals of the thread.
constinit StackEvent<uint64_t, uint64_t, uint64_t> ticked{"furrow_profile:tick",
                                                          "cpu_ns\0blocks\0preemptions"};
constinit Event<uint64_t, uint64_t, uint64_t> usage_noted{"furrow_profile:usage",
                                                          "cpu_ns\0blocks\0preemptions"};

constinit Next<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)> next_create{"pthread_create"};
constinit Next<int(thrd_t*, thrd_start_t, void*)> next_c_create{"thrd_create"};
constinit Next<int(clockid_t, timespec*)> next_clock{"clock_gettime"};

/// Nanoseconds; 0 while there are no timers. Sequentially consistent, like `timers`: a thread adds its timer
/// and then looks here, and stop_timers() does the reverse.
constinit std::atomic<uint64_t> period{0};
/// The kernel's ids of the timers, plus 1.
constinit std::atomic<int> timers[8192]{};
constinit pthread_key_t ending_key = 0;
/// A handler that asks for a signal stack without having set one runs on the helper's, and may need as much
/// as a thread has. Only the pages in use take memory. It is set before the first timer.
constinit size_t signal_stack_size = smallest_signal_stack;

struct OwnTimer {
    std::atomic<int>* slot = nullptr;
    /// Its guard comes first.
    char* signal_stack = nullptr;
    /// The thread's processor time at its latest sample.
    uint64_t sampled_at = 0;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local OwnTimer own;

struct Usage {
    uint64_t cpu_time, blocks, preemptions;
};

uint64_t nanoseconds_in(const timespec& time) noexcept {
    return static_cast<uint64_t>(time.tv_sec) * os::second + static_cast<uint64_t>(time.tv_nsec);
}

Usage read_usage() noexcept {
    timespec cpu_time{};
    next_clock(CLOCK_THREAD_CPUTIME_ID, &cpu_time);
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return {nanoseconds_in(cpu_time), static_cast<uint64_t>(usage.ru_nvcsw),
            static_cast<uint64_t>(usage.ru_nivcsw)};
}

void on_tick(int /*number*/, siginfo_t* signal, void* context) noexcept {
    if (signal->si_code != SI_TIMER || !ticked.is_on() || !furrow_adapter_may_profile()) return;
    const os::ErrnoGuard keep_errno;
    const mcontext_t& registers = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
    const auto word = [&](int number) { return static_cast<uint64_t>(registers.gregs[number]); };
    const Frame frame{word(REG_RIP) + 1, word(REG_RSP), word(REG_RBP)};
    const uint64_t link = 0;
#else
    const Frame frame{registers.pc + 1, registers.sp, registers.regs[29]};
    const uint64_t link = registers.regs[30];
#endif
    const Usage usage = read_usage();
    ticked.write_interrupted(frame, link, usage.cpu_time, usage.blocks, usage.preemptions);
    own.sampled_at = usage.cpu_time;
}

// The kernel looks at timers only at its own ticks. A thread that reads its processor time is preempted right
// there once its turn is over, and so may never meet a tick. Its overdue sample is then taken here.
int sampling_clock_gettime(clockid_t clock, timespec* time) noexcept {
    constexpr uint64_t kernels_tick = 4 * os::millisecond;
    const int result = next_clock(clock, time);
    if (clock != CLOCK_THREAD_CPUTIME_ID || result != 0 || own.slot == nullptr || period == 0 ||
        nanoseconds_in(*time) < own.sampled_at + period + kernels_tick || !furrow_adapter_may_profile())
        return result;
    const Usage usage = read_usage();
    own.sampled_at = usage.cpu_time;
    ticked(callers_frame(), usage.cpu_time, usage.blocks, usage.preemptions);
    return result;
}

void delete_timer(std::atomic<int>& slot) noexcept {
    if (const int timer = slot.exchange(0); timer != 0) syscall(SYS_timer_delete, timer - 1);
}

void start_timer() noexcept {
    const runtime::TracersWork work;
    const os::ErrnoGuard keep_errno;
    const uint64_t interval = period;
    if (interval == 0 || !furrow_adapter_may_profile()) return;
    pthread_setspecific(ending_key, &own);
    own.sampled_at = 0;
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = tick_signal;
    event._sigev_un._tid = os::thread_id();
    int timer = 0;
    if (!provide_signal_stack() || syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return;
    own.slot = std::ranges::find_if(timers, [&](std::atomic<int>& slot) {
        int free = 0;
        return slot == 0 && slot.compare_exchange_strong(free, timer + 1);
    });
    if (own.slot == std::end(timers)) {
        own.slot = nullptr;
        syscall(SYS_timer_delete, timer);
        return;
    }
    if (period == 0) return delete_timer(*own.slot);
    unblock_ticks();
    set_own_timer(true);
    record_usage();
}

void end_timer(void* /*own*/) noexcept {
    if (!furrow_adapter_may_profile()) return;
    const runtime::TracersWork work;
    const os::ErrnoGuard keep_errno;
    record_usage();
    if (own.slot != nullptr) delete_timer(*std::exchange(own.slot, nullptr));
    stack_t stack{};
    if (own.signal_stack == nullptr || sigaltstack(nullptr, &stack) != 0) return;
    const stack_t none{nullptr, SS_DISABLE, 0};
    if (stack.ss_sp != own.signal_stack + guard_size || sigaltstack(&none, nullptr) == 0)
        munmap(std::exchange(own.signal_stack, nullptr), guard_size + signal_stack_size);
}

/// A forked child has none of the timers.
void restart_in_child() noexcept {
    for (std::atomic<int>& slot : timers) {
        if (slot != 0) slot = 0;
    }
    start_timer();
}

/// Under a limit on the address space, that is the program's to use.
size_t choose_signal_stack_size() noexcept {
    rlimit stack{};
    rlimit space{};
    if (!furrow_adapter_may_profile() || getrlimit(RLIMIT_STACK, &stack) != 0 ||
        getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur != RLIM_INFINITY)
        return smallest_signal_stack;
    return std::clamp<size_t>(stack.rlim_cur / guard_size * guard_size, smallest_signal_stack,
                              largest_signal_stack);
}

[[gnu::constructor]] void load_timers() {
    find_early(next_create, next_c_create);
    const runtime::TracersWork work;
    const os::ErrnoGuard keep_errno;
    const char* text = secure_getenv("FURROW_PROFILE_RATE");
    const uint64_t rate = text != nullptr ? std::strtoul(text, nullptr, 10) : 0;
    if (rate == 0 || !os::cpu_timers_spare_calls() || pthread_key_create(&ending_key, end_timer) != 0 ||
        !handle_ticks(on_tick))
        return;
    announce(ticked, usage_noted);
    take_over({next_clock.takeover(sampling_clock_gettime)});
    signal_stack_size = choose_signal_stack_size();
    period = std::max(os::second / rate, 100 * os::microsecond);
    pthread_atfork(nullptr, nullptr, restart_in_child);
    start_timer();
}

[[gnu::destructor]] void note_last_usage() { record_usage(); }

template <typename Result>
struct Start {
    Result (*routine)(void*);
    void* argument;
};

template <typename Result>
Result run_thread(void* data) {
    const auto start = *static_cast<Start<Result>*>(data);
    {
        const runtime::TracersWork work;
        std::free(data);
    }
    start_timer();
    return start.routine(start.argument);
}

/// `create` takes a routine and its argument, and returns 0 if it has started a thread.
template <typename Result>
int create_with_timer(const void* caller, Result (*routine)(void*), void* argument,
                      const auto& create) noexcept {
    Start<Result>* start = nullptr;
    if (period != 0 && library_of(caller) != library_of(reinterpret_cast<const void*>(&furrow_now))) {
        const runtime::TracersWork work;
        start = static_cast<Start<Result>*>(std::malloc(sizeof *start));
    }
    if (start == nullptr) return create(routine, argument);
    *start = {routine, argument};
    const int error = create(run_thread<Result>, start);
    const runtime::TracersWork work;
    if (error != 0) std::free(start);
    return error;
}

}  // namespace

bool has_timers() noexcept { return period != 0; }

bool has_own_timer() noexcept { return period != 0 && own.slot != nullptr; }

bool stop_timers() noexcept {
    if (period.exchange(0) == 0) return false;
    for (std::atomic<int>& slot : timers) delete_timer(slot);
    return true;
}

void set_own_timer(bool wanted) noexcept {
    const timespec interval = os::to_timespec(wanted ? period.load() : 0);
    const itimerspec schedule{interval, interval};
    if (const int timer = own.slot != nullptr ? own.slot->load() : 0;
        timer != 0 && furrow_adapter_may_profile())
        syscall(SYS_timer_settime, timer - 1, 0, &schedule, nullptr);
}

// The thread's own stack may have no room for a signal's frame.
bool provide_signal_stack() noexcept {
    const runtime::TracersWork work;
    stack_t stack{};
    if (!furrow_adapter_may_profile() || sigaltstack(nullptr, &stack) != 0) return false;
    if ((stack.ss_flags & SS_DISABLE) == 0) return true;
    if (own.signal_stack == nullptr) {
        void* memory = mmap(nullptr, guard_size + signal_stack_size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (memory == MAP_FAILED) return false;
        mprotect(memory, guard_size, PROT_NONE);
        own.signal_stack = static_cast<char*>(memory);
    }
    stack = {own.signal_stack + guard_size, 0, signal_stack_size};
    return sigaltstack(&stack, nullptr) == 0;
}

void record_usage() noexcept {
    if (own.slot == nullptr || !usage_noted.is_on() || !furrow_adapter_may_profile()) return;
    const Usage usage = read_usage();
    usage_noted(__builtin_return_address(0), usage.cpu_time, usage.blocks, usage.preemptions);
}

}  // namespace furrow::preload

using namespace furrow::preload;

#pragma GCC visibility push(default)
extern "C" {

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*),
                   void* argument) noexcept {
    return create_with_timer(__builtin_return_address(0), routine, argument, [&](auto start, void* data) {
        return next_create(thread, attributes, start, data);
    });
}

int thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
    static_assert(thrd_success == 0);
    return create_with_timer(__builtin_return_address(0), routine, argument,
                             [&](auto start, void* data) { return next_c_create(thread, start, data); });
}
}
#pragma GCC visibility pop
