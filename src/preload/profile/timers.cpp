// A part of libfurrow-profile.so: samples where the kernel refuses perf_event_open(). FURROW_PROFILE_RATE
// switches it on. Each thread gets a timer on its own processor time.
//
// The kernel sends such a timer's signal only as the thread returns to user mode, so it interrupts no call,
// provided that it is never left pending behind a mask. The signal is SIGURG, which does nothing if its
// handler is taken away.

#include "preload/profile/timers.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "os/clock.hpp"
#include "os/cpu_timers.hpp"
#include "preload/profile/waits.hpp"

namespace furrow::preload {
namespace {

constexpr int tick_signal = SIGURG;
/// Also for the program's own handlers that ask for a signal stack. Only the pages in use take memory.
constexpr size_t signal_stack_size = 256U << 10U;

/// The fields are totals of the thread.
constinit StackEvent<uint64_t, uint64_t, uint64_t> ticked{"furrow_profile:tick",
                                                          "cpu_ns\0blocks\0preemptions"};
constinit Event<uint64_t, uint64_t, uint64_t> usage_noted{"furrow_profile:usage",
                                                          "cpu_ns\0blocks\0preemptions"};

using Handler = void (*)(int);
constinit Next<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)> next_create{"pthread_create"};
constinit Next<int(int, const struct sigaction*, struct sigaction*)> next_sigaction{"sigaction"};
constinit Next<int(clockid_t, timespec*)> next_clock{"clock_gettime"};
constinit Next<Handler(int, Handler)> next_signal{"signal"};
constinit Next<int(int, const sigset_t*, sigset_t*)> next_thread_mask{"pthread_sigmask"};
constinit Next<int(int, const sigset_t*, sigset_t*)> next_process_mask{"sigprocmask"};

/// Nanoseconds; 0 while there are no timers. Sequentially consistent, like `timers`: a thread adds its timer
/// and then looks here, and stop_timers() does the reverse.
constinit std::atomic<uint64_t> period{0};
/// The kernel's ids of the timers, plus 1.
constinit std::atomic<int> timers[8192]{};
constinit pthread_key_t ending_key = 0;
/// What the program believes the signal's action to be.
constinit struct sigaction programs_action {};

struct OwnTimer {
    std::atomic<int>* slot = nullptr;
    void* signal_stack = nullptr;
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

/// The thread's own stack may have no room for a signal's frame.
bool provide_signal_stack() noexcept {
    stack_t stack{};
    if (sigaltstack(nullptr, &stack) != 0) return false;
    if ((stack.ss_flags & SS_DISABLE) == 0) return true;
    void* memory = mmap(nullptr, signal_stack_size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return false;
    stack = {own.signal_stack = memory, 0, signal_stack_size};
    return sigaltstack(&stack, nullptr) == 0;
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
    event._sigev_un._tid = gettid();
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
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, tick_signal);
    next_thread_mask(SIG_UNBLOCK, &only, nullptr);
    const itimerspec schedule{os::to_timespec(interval), os::to_timespec(interval)};
    syscall(SYS_timer_settime, timer, 0, &schedule, nullptr);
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
    if (stack.ss_sp != own.signal_stack || sigaltstack(&none, nullptr) == 0)
        munmap(std::exchange(own.signal_stack, nullptr), signal_stack_size);
}

/// A forked child has none of the timers.
void restart_in_child() noexcept {
    for (std::atomic<int>& slot : timers) {
        if (slot != 0) slot = 0;
    }
    start_timer();
}

/// Leaves the signal to a program that has a use for it.
void stop_timers() noexcept {
    const os::ErrnoGuard keep_errno;
    if (period.exchange(0) == 0) return;
    for (std::atomic<int>& slot : timers) delete_timer(slot);
    next_sigaction(tick_signal, &programs_action, nullptr);
    furrow_adapter_notify(
        "a program handles SIGURG, so timers take no samples of it; its waits are recorded");
}

[[gnu::constructor]] void load_timers() {
    find_early(next_create, next_sigaction, next_signal, next_thread_mask, next_process_mask);
    const runtime::TracersWork work;
    const os::ErrnoGuard keep_errno;
    const char* text = secure_getenv("FURROW_PROFILE_RATE");
    const uint64_t rate = text != nullptr ? std::strtoul(text, nullptr, 10) : 0;
    if (rate == 0 || !os::cpu_timers_spare_calls() ||
        next_sigaction(tick_signal, nullptr, &programs_action) != 0 ||
        (programs_action.sa_handler != SIG_DFL && programs_action.sa_handler != SIG_IGN) ||
        pthread_key_create(&ending_key, end_timer) != 0)
        return;
    announce(ticked, usage_noted);
    take_over({next_clock.takeover(sampling_clock_gettime)});
    struct sigaction action {};
    action.sa_sigaction = on_tick;
    action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    sigfillset(&action.sa_mask);
    next_sigaction(tick_signal, &action, nullptr);
    period = std::max(os::second / rate, 100 * os::microsecond);
    pthread_atfork(nullptr, nullptr, restart_in_child);
    start_timer();
}

[[gnu::destructor]] void note_last_usage() { record_usage(); }

struct Start {
    void* (*routine)(void*);
    void* argument;
};

void* run_thread(void* data) {
    const Start start = *static_cast<Start*>(data);
    {
        const runtime::TracersWork work;
        std::free(data);
    }
    start_timer();
    return start.routine(start.argument);
}

/// The library's own changes of the mask are undone before it returns, and must be whole.
template <typename Function>
[[gnu::always_inline]] inline int set_mask(Function& next, int how, const sigset_t* set,
                                           sigset_t* former) noexcept {
    if (period == 0 || own.slot == nullptr || set == nullptr || how == SIG_UNBLOCK ||
        library_of(__builtin_return_address(0)) == library_of(reinterpret_cast<const void*>(&furrow_now)))
        return next(how, set, former);
    sigset_t others = *set;
    sigdelset(&others, tick_signal);
    return next(how, &others, former);
}

}  // namespace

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
    const bool is_tracers =
        library_of(__builtin_return_address(0)) == library_of(reinterpret_cast<const void*>(&furrow_now));
    Start* start = nullptr;
    if (period != 0 && !is_tracers) {
        const furrow::runtime::TracersWork work;
        start = static_cast<Start*>(std::malloc(sizeof(Start)));
    }
    if (start == nullptr) return next_create(thread, attributes, routine, argument);
    *start = {routine, argument};
    const int error = next_create(thread, attributes, run_thread, start);
    const furrow::runtime::TracersWork work;
    if (error != 0) std::free(start);
    return error;
}

int sigaction(int number, const struct sigaction* action, struct sigaction* former) noexcept {
    if (number != tick_signal || period == 0) return next_sigaction(number, action, former);
    if (action != nullptr && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN) {
        stop_timers();
        return next_sigaction(number, action, former);
    }
    const struct sigaction earlier =
        std::exchange(programs_action, action != nullptr ? *action : programs_action);
    if (former != nullptr) *former = earlier;
    return 0;
}

Handler signal(int number, Handler handler) noexcept {
    if (number == tick_signal && handler != SIG_DFL && handler != SIG_IGN) stop_timers();
    if (number != tick_signal || period == 0) return next_signal(number, handler);
    return std::exchange(programs_action.sa_handler, handler);
}

int pthread_sigmask(int how, const sigset_t* set, sigset_t* former) noexcept {
    return set_mask(next_thread_mask, how, set, former);
}

int sigprocmask(int how, const sigset_t* set, sigset_t* former) noexcept {
    return set_mask(next_process_mask, how, set, former);
}
}
#pragma GCC visibility pop
