// A part of libfurrow-profile.so: the calls with which a program could meet the timers' signal.

#include "preload/profile/tick_signal.hpp"

#include <fcntl.h>
#include <sys/auxv.h>

#include <algorithm>

#include "preload/profile/descriptor_names.hpp"
#include "preload/profile/timers.hpp"
#include "preload/profile/waits.hpp"

namespace furrow::preload {
namespace {

using Handler = void (*)(int);
constinit Next<int(int, const struct sigaction*, struct sigaction*)> next_sigaction{"sigaction"};
constinit Next<int(int, const sigset_t*, sigset_t*)> next_thread_mask{"pthread_sigmask"};
constinit Next<int(int, const sigset_t*, sigset_t*)> next_process_mask{"sigprocmask"};
constinit Next<int(const stack_t*, stack_t*)> next_signal_stack{"sigaltstack"};

/// What the program believes the signal's action to be.
constinit struct sigaction programs_action {};
/// By signal: whether the kernel has the opposite of what the program has said of ticks in its handler's
/// mask. Relaxed, as a race here is one of the program's own.
constinit std::atomic<bool> has_altered_mask[NSIG]{};

[[gnu::constructor]] void find_signal_calls() {
    find_early(next_sigaction, next_thread_mask, next_process_mask, next_signal_stack);
}

bool is_function(Handler handler) noexcept { return handler != SIG_DFL && handler != SIG_IGN; }

void leave_signal_to_program() noexcept {
    const os::ErrnoGuard keep_errno;
    if (!stop_timers()) return;
    next_sigaction(tick_signal, &programs_action, nullptr);
    furrow_adapter_notify("a program uses SIGURG, so timers take no samples of it; its waits are recorded");
}

void toggle_tick(sigset_t& set) noexcept {
    sigismember(&set, tick_signal) != 0 ? sigdelset(&set, tick_signal) : sigaddset(&set, tick_signal);
}

/// A handler on the thread's stack is sampled like any code. One on a signal stack is not, since that may
/// lack the room for two, unless it may leave by a jump that does not restore the mask.
int set_other_action(int number, const struct sigaction* action, struct sigaction* former) noexcept {
    struct sigaction altered {};
    bool is_altered = false;
    if (action != nullptr && is_function(action->sa_handler) && has_timers()) {
        const bool blocks = sigismember(&action->sa_mask, tick_signal) != 0;
        is_altered =
            (action->sa_flags & SA_ONSTACK) == 0 ? blocks : !blocks && (action->sa_flags & SA_NODEFER) == 0;
        altered = *action;
        toggle_tick(altered.sa_mask);
    }
    if (next_sigaction(number, is_altered ? &altered : action, former) != 0) return -1;
    std::atomic<bool>& mark = has_altered_mask[number];
    if (former != nullptr && mark.load(std::memory_order_relaxed)) toggle_tick(former->sa_mask);
    if (action != nullptr) mark.store(is_altered, std::memory_order_relaxed);
    return 0;
}

Handler set_handler(Next<Handler(int, Handler)>& next, int number, Handler handler) noexcept {
    if (number == tick_signal && is_function(handler)) leave_signal_to_program();
    if (number == tick_signal && has_timers()) return std::exchange(programs_action.sa_handler, handler);
    if (number > 0 && number < NSIG) has_altered_mask[number].store(false, std::memory_order_relaxed);
    return next(number, handler);
}

/// Whoever blocks most signals does not mean this one.
bool picks_out_tick(const sigset_t& set) noexcept {
    int count = 0;
    for (int number = 1; number <= SIGSYS; ++number) count += sigismember(&set, number);
    return count < SIGSYS / 2;
}

/// The library's own changes of the mask are undone before it returns, and must be whole.
template <typename Function>
[[gnu::always_inline]] inline int set_mask(Function& next, int how, const sigset_t* set,
                                           sigset_t* former) noexcept {
    if (!has_own_timer() || set == nullptr || how == SIG_UNBLOCK || sigismember(set, tick_signal) == 0 ||
        library_of(__builtin_return_address(0)) == library_of(reinterpret_cast<const void*>(&furrow_now)))
        return next(how, set, former);
    // A mask that is set as a whole may be one that a handler has saved.
    if (how == SIG_BLOCK && picks_out_tick(*set)) leave_signal_to_program();
    sigset_t others = *set;
    if (has_timers()) sigdelset(&others, tick_signal);
    return next(how, &others, former);
}

/// The owner of a socket gets the signal when the far end sends urgent data.
void note_control(int file, int command) noexcept {
    if ((command != F_SETOWN && command != F_SETOWN_EX) || !has_timers()) return;
    const os::ErrnoGuard keep_errno;
    if (!furrow_adapter_may_profile() || is_network_socket(file)) leave_signal_to_program();
}

}  // namespace

bool handle_ticks(void (*handler)(int, siginfo_t*, void*)) noexcept {
    if (next_sigaction(tick_signal, nullptr, &programs_action) != 0 ||
        is_function(programs_action.sa_handler))
        return false;
    struct sigaction action {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    sigfillset(&action.sa_mask);
    return next_sigaction(tick_signal, &action, nullptr) == 0;
}

void unblock_ticks() noexcept {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, tick_signal);
    next_thread_mask(SIG_UNBLOCK, &only, nullptr);
}

CallsMask::CallsMask(const void* programs) noexcept : chosen_(programs) {
    if (programs == nullptr || !has_timers()) return;
    copy_ = *static_cast<const sigset_t*>(programs);
    sigaddset(&copy_, tick_signal);
    chosen_ = &copy_;
}

}  // namespace furrow::preload

using namespace furrow::preload;

#define FURROW_SETS_HANDLER(name)                                                            \
    namespace {                                                                              \
    constinit Next<Handler(int, Handler)> next_##name{#name};                                \
    [[gnu::constructor]] void find_##name() { find_early(next_##name); }                     \
    }                                                                                        \
    extern "C" FURROW_VISIBLE Handler profiled_##name(int, Handler) noexcept __asm__(#name); \
    Handler profiled_##name(int number, Handler handler) noexcept {                          \
        return set_handler(next_##name, number, handler);                                    \
    }

// clang-format off
FURROW_SETS_HANDLER(signal)
FURROW_SETS_HANDLER(bsd_signal)
FURROW_SETS_HANDLER(ssignal)
FURROW_SETS_HANDLER(sysv_signal)
FURROW_SETS_HANDLER(__sysv_signal)
FURROW_SETS_HANDLER(sigset)

// Both architectures pass the last argument alike whether or not a function is variadic.
FURROW_BLOCKING(int, fcntl, (int file, int command, long argument), ((note_control(file, command), file), command, argument),
                .kind = Awaited::file, .descriptor = file)
FURROW_BLOCKING(int, fcntl64, (int file, int command, long argument), ((note_control(file, command), file), command, argument),
                .kind = Awaited::file, .descriptor = file)
// clang-format on

#pragma GCC visibility push(default)
extern "C" {

int sigaction(int number, const struct sigaction* action, struct sigaction* former) noexcept {
    if (number != tick_signal) return set_other_action(number, action, former);
    if (action != nullptr && is_function(action->sa_handler)) leave_signal_to_program();
    if (!has_timers()) return next_sigaction(number, action, former);
    const struct sigaction earlier =
        std::exchange(programs_action, action != nullptr ? *action : programs_action);
    if (former != nullptr) *former = earlier;
    return 0;
}

int pthread_sigmask(int how, const sigset_t* set, sigset_t* former) noexcept {
    return set_mask(next_thread_mask, how, set, former);
}

int sigprocmask(int how, const sigset_t* set, sigset_t* former) noexcept {
    return set_mask(next_process_mask, how, set, former);
}

// Ticks land on whichever stack the program installs. Without one they would land on a fiber's.
int sigaltstack(const stack_t* stack, stack_t* former) noexcept {
    if (stack == nullptr || !has_own_timer() || furrow_adapter_is_at_work)
        return next_signal_stack(stack, former);
    constexpr size_t handlers_need = 4096;
    const size_t kernels_frame = std::max<size_t>(getauxval(AT_MINSIGSTKSZ), 4096);
    set_own_timer(false);
    const int result = next_signal_stack(stack, former);
    const furrow::os::ErrnoGuard keep_errno;
    stack_t now{};
    if (!provide_signal_stack() || next_signal_stack(nullptr, &now) != 0) return result;
    if (now.ss_size >= kernels_frame + handlers_need) {
        set_own_timer(true);
    } else {
        furrow_adapter_notify("a thread has too small a signal stack, so timers take no samples of it");
    }
    return result;
}
}
#pragma GCC visibility pop
