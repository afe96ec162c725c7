#include "runtime/watched_calls.hpp"

#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>

#include <cstdio>
#include <optional>

#include "os/newer_names.hpp"
#include "os/threads.hpp"
#include "runtime/facts.hpp"
#include "runtime/listener.hpp"
#include "runtime/memory_locks.hpp"
#include "runtime/process_events.hpp"
#include "runtime/seccomp.hpp"
#include "runtime/tracer.hpp"
#include "runtime/watched_entries.hpp"
#include "runtime/watched_function.hpp"
#include "runtime/watched_lifetime.hpp"

namespace furrow::runtime {
namespace {

// ---- Privileges and namespaces
//
// Most of them belong to a thread. The listener must not keep what the program gives up, nor stand in the way
// of a call that needs a process with one thread, nor fail where glibc has every thread change its ids.

/// A change in another thread is that thread's own business: the rest of the program keeps what it had.
bool is_main_thread() noexcept { return os::may_make(os::Calls::ids) && os::thread_id() == getpid(); }

template <typename Call>
auto change_privileges(bool concerns_listener, Call call) {
    std::optional<ListenerPause> pause;
    if (concerns_listener) pause.emplace();
    const auto result = call();
    forget_facts();
    return result;
}

/// glibc has every thread make these calls, and aborts if they fail in some threads only. The listener is a
/// copy of the main thread, unless that has changed by a call that is not watched.
template <Name name>
int change_ids(Word first, Word second, Word third) {
    const int result = change_privileges(listener_differs_from_main_thread(),
                                         [&] { return call_original<name>(first, second, third); });
    follow_change_of_user();
    return result;
}

/// After either of these flags the kernel lets the caller start no thread. So the listener stays where it is,
/// unless another flag needs a process with one thread.
bool keeps_listener(Word flags) noexcept {
    return (flags & (CLONE_NEWPID | CLONE_NEWTIME)) != 0 &&
           (flags & (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)) == 0;
}

template <typename Call>
auto leave_namespaces(Word flags, Call call) {
    return change_privileges(!keeps_listener(static_cast<int>(flags)) && is_main_thread(), call);
}

int watched_unshare(int flags) {
    return leave_namespaces(flags, [&] { return call_original<"unshare">(flags); });
}

/// The kernel lets only a process with one thread enter a time namespace.
template <typename Call>
auto enter_namespaces(Word flags, Call call) {
    if (static_cast<int>(flags) == CLONE_NEWPID) return call();
    return change_privileges(is_main_thread(), [&] {
        const auto result = call();
        const os::ErrnoGuard keep_errno;
        if (!shares_storage() && os::may_make(os::Calls::reading_files)) os::read_time_namespace_offset();
        return result;
    });
}

int watched_setns(int file, int flags) {
    return enter_namespaces(flags, [&] { return call_original<"setns">(file, flags); });
}

int watched_capset(void* header, void* data) {
    return change_privileges(is_main_thread(), [&] { return call_original<"capset">(header, data); });
}

// ---- Seccomp

/// 0 for a filter that cannot be read, which the kernel will refuse. libseccomp makes such calls to probe it.
uint32_t calls_forbidden_at(Word address) noexcept {
    const os::ErrnoGuard keep_errno;
    const auto is_readable = [](const void* start, size_t size) {
        return start != nullptr &&
               os::for_each_page(static_cast<const std::byte*>(start), size, [](const std::byte* page) {
                   errno = 0;
                   return os::is_readable(page) || errno != EFAULT;
               });
    };
    const auto* filter = reinterpret_cast<const sock_fprog*>(address);
    if (!is_readable(filter, sizeof *filter) ||
        !is_readable(filter->filter, filter->len * sizeof(sock_filter)))
        return 0;
    return calls_forbidden_by({filter->filter, filter->len});
}

/// Does, while it is still allowed, what later events will need.
void prepare_for_sandbox(uint32_t forbidden) noexcept {
    const LockedTracer tracer;
    if (!tracer->has_sessions()) return;
    learn_facts_before_sandbox();
    if ((forbidden & (os::bit_of(os::Calls::remapping) | os::bit_of(os::Calls::protection))) != 0)
        tracer->for_each_lane_map([](shm::LaneMap& map) { map.map_ahead(); });
    if ((forbidden & os::bit_of(os::Calls::clock)) == 0) return;
    char message[256];
    std::snprintf(
        message, sizeof message,
        "%.100s entered seccomp's strict mode, where it has no clock; its later events count as lost",
        program_invocation_short_name);
    tracer->notify_sessions(message);
}

template <typename Call>
auto enter_sandbox(uint32_t forbidden, bool is_for_all_threads, Call call) {
    // A child of vfork() would mark its parent, which gets no filter.
    if (shares_storage()) return call();
    const bool can_lock = !LockedTracer::would_deadlock();
    std::optional<ListenerPause> pause;
    if (is_for_all_threads || is_main_thread()) pause.emplace();
    if (can_lock) prepare_for_sandbox(forbidden);
    // Sequentially consistent: this is far from any event's path.
    const uint32_t former = os::forbidden_calls.fetch_or(forbidden);
    const uint32_t former_of_all = os::calls_forbidden_to_all.fetch_or(is_for_all_threads ? forbidden : 0);
    const uint32_t exemptions = std::exchange(os::exempt_calls, os::exempt_calls & ~forbidden);
    const bool loses_clock = can_lock && (forbidden & os::bit_of(os::Calls::clock)) != 0;
    if (loses_clock) LockedTracer()->plan_anew();
    const auto result = call();
    if (result >= 0) return result;
    os::forbidden_calls.fetch_and(~(forbidden & ~former));
    os::calls_forbidden_to_all.fetch_and(~(forbidden & ~former_of_all));
    os::exempt_calls = exemptions;
    if (loses_clock) LockedTracer()->plan_anew();
    return result;
}

constexpr uint32_t all_calls = UINT32_MAX;

template <typename Call>
auto control_process(Word option, Word first, Word second, Call call) {
    switch (static_cast<int>(option)) {
        case PR_SET_SECCOMP:
            return enter_sandbox(first == SECCOMP_MODE_STRICT ? all_calls : calls_forbidden_at(second), false,
                                 call);
        case PR_SET_NAME: {
            const auto result = call();
            if (result == 0 && !furrow_adapter_is_at_work && !shares_storage())
                note_renaming(os::id_of(pthread_self()), reinterpret_cast<const char*>(first));
            return result;
        }
        case PR_CAP_AMBIENT:
            if (first == PR_CAP_AMBIENT_IS_SET) return call();
            [[fallthrough]];
        case PR_SET_KEEPCAPS:
        case PR_SET_SECUREBITS:
        case PR_CAPBSET_DROP:
        case PR_SET_NO_NEW_PRIVS: return change_privileges(is_main_thread(), call);
        default: return call();
    }
}

int watched_prctl(int option, Word first, Word second, Word third, Word fourth) {
    return control_process(option, first, second,
                           [&] { return call_original<"prctl">(option, first, second, third, fourth); });
}

// ---- The same calls through syscall()

constexpr Word landlock_restrict_self_number = 446;  // which older headers lack

constexpr bool is_watched(Word number) noexcept {
    switch (number) {
        case SYS_rseq:
        case SYS_seccomp:
        case SYS_prctl:
        case SYS_unshare:
        case SYS_setns:
        case SYS_capset:
        case SYS_setuid:
        case SYS_setgid:
        case SYS_setgroups:
        case SYS_setreuid:
        case SYS_setregid:
        case SYS_setresuid:
        case SYS_setresgid:
        case landlock_restrict_self_number: return true;
        default: return false;
    }
}

[[gnu::noinline]] Word make_watched_call(Word number, Word first, Word second, Word third, Word fourth,
                                         Word fifth) {
    const auto call = [&] {
        return call_original<"syscall", Word>(number, first, second, third, fourth, fifth);
    };
    switch (number) {
        case SYS_rseq:
            if (reinterpret_cast<rseq*>(first) != os::rseq_area()) give_up_sequences();
            return call();
        case SYS_prctl: return control_process(first, second, third, call);
        case SYS_unshare: return leave_namespaces(first, call);
        case SYS_setns: return enter_namespaces(second, call);
        case SYS_seccomp: {
            const auto operation = static_cast<uint32_t>(first);
            const auto flags = static_cast<uint32_t>(second);
            if (operation == SECCOMP_SET_MODE_STRICT && flags == 0)
                return enter_sandbox(all_calls, false, call);
            if (operation != SECCOMP_SET_MODE_FILTER || third == 0) return call();
            return enter_sandbox(calls_forbidden_at(third), (flags & SECCOMP_FILTER_FLAG_TSYNC) != 0, call);
        }
        case SYS_setreuid:
        case SYS_setregid:
        case SYS_setresuid:
        case SYS_setresgid:
            // File servers take on each client's effective ids for a moment, and give nothing up.
            return change_privileges(static_cast<int>(first) != -1 && is_main_thread(), call);
        default: return change_privileges(is_main_thread(), call);
    }
}

Word watched_syscall(Word number, Word first, Word second, Word third, Word fourth, Word fifth, Word sixth) {
    if (is_watched(number)) [[unlikely]]
        return make_watched_call(number, first, second, third, fourth, fifth);
    return call_original<"syscall", Word>(number, first, second, third, fourth, fifth, sixth);
}

// ---- Children that share the thread's storage

int watched_clone(int (*function)(void*), void* stack, int flags, void* argument, Word parent_id,
                  Word storage, Word child_id) {
    const bool shares = (flags & CLONE_VM) != 0 && (flags & CLONE_SETTLS) == 0;
    if (shares) begin_sharing_storage((flags & CLONE_VFORK) == 0);
    const int child = call_original<"clone">(function, stack, flags, argument, parent_id, storage, child_id);
    // Nothing tells when a child that runs beside its parent has gone, so that sharing never ends.
    if (shares && (child < 0 || (flags & CLONE_VFORK) != 0)) end_sharing_storage();
    return child;
}

// ---- The rest

template <Name name>
void jump(void* target, int value) {
    if (!furrow_adapter_is_at_work) note_jump();
    call_original<name, void>(target, value);
}

/// These may come back to an event that they leave, so it keeps what it holds.
template <Name name>
int switch_context(void* first, void* second) {
    furrow_adapter_is_in_allocator = false;
    return call_original<name>(first, second);
}

int watched_mlockall(int flags) {
    return lock_all_but_buffers(flags, reinterpret_cast<int (*)(int)>(original<"mlockall">));
}

template <Name name>
Redirection id_redirection() noexcept {
    return redirection<name>(change_ids<name>);
}

template <Name name>
Redirection jump_redirection() noexcept {
    return redirection<name>(jump<name>);
}

}  // namespace

void watch_programs_calls() noexcept {
    const Redirection harmful[] = {
        id_redirection<"setuid">(),
        id_redirection<"seteuid">(),
        id_redirection<"setreuid">(),
        id_redirection<"setresuid">(),
        id_redirection<"setgid">(),
        id_redirection<"setegid">(),
        id_redirection<"setregid">(),
        id_redirection<"setresgid">(),
        id_redirection<"setgroups">(),
        id_redirection<"initgroups">(),
        redirection<"capset">(watched_capset),
        redirection<"unshare">(watched_unshare),
        redirection<"setns">(watched_setns),
        redirection<"prctl">(watched_prctl),
        redirection<"syscall">(watched_syscall),
        redirection<"clone">(watched_clone),
        redirection<"vfork">(furrow_watched_vfork),
        redirection<"setjmp">(furrow_watched_setjmp, &furrow_original_setjmp),
        redirection<"_setjmp">(furrow_watched__setjmp, &furrow_original__setjmp),
        redirection<"__sigsetjmp">(furrow_watched___sigsetjmp, &furrow_original___sigsetjmp),
        // libc's `_longjmp` and `siglongjmp` are other names of the first.
        jump_redirection<"longjmp">(),
        redirection<"_longjmp">(jump<"longjmp">),
        redirection<"siglongjmp">(jump<"longjmp">),
        jump_redirection<"__longjmp_chk">(),
        redirection<"setcontext">(switch_context<"setcontext">),
        redirection<"swapcontext">(switch_context<"swapcontext">),
        redirection<"mlockall">(watched_mlockall),
    };
    const std::array told = lifetime_redirections();
    Redirection all[std::size(harmful) + told.size()];
    std::ranges::copy(told, std::ranges::copy(harmful, all).out);
    redirect_libc(all);
}

}  // namespace furrow::runtime

// Only the assembly calls these three.
[[gnu::used]] void furrow_before_vfork() noexcept { furrow::runtime::begin_sharing_storage(false); }

[[gnu::used]] int furrow_after_vfork(long result) noexcept {
    furrow::runtime::end_sharing_storage();
    if (result < 0) errno = static_cast<int>(-result);
    return result < 0 ? -1 : static_cast<int>(result);
}

[[gnu::used]] void furrow_before_setjmp() noexcept { furrow::runtime::note_jump_target(); }
