#include "preload/leaks/stopped_threads.hpp"

#include <dirent.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <csignal>

#include "os/clock.hpp"
#include "preload/leaks/kernel_calls.hpp"

namespace furrow::preload {

/// What the exiting thread and its child share, even if the child has a copy of all other memory.
struct StoppedThreads::Exchange {
    enum Phase : uint32_t { starting, may_stop, has_stopped, may_resume };

    /// A futex. Release and acquire: each side hands the other members over with it.
    std::atomic<Phase> phase;
    long process;
    long exiting_thread;
    /// A descriptor of /proc/self/task.
    long folder;
    bool shares_memory;
    StoppedThread* threads;
    size_t capacity;
    size_t count;
    /// Whether `threads` has all the others.
    bool is_complete;
    alignas(dirent64) char names[4096];
    alignas(16) char stack[32U << 10U];

    void announce(Phase next) noexcept {
        phase.store(next, std::memory_order_release);
        kernel_call(SYS_futex, &phase, FUTEX_WAKE, 1);
    }
    /// Returns whether the phase has moved on from `former`.
    bool await(Phase former, uint64_t nanoseconds) noexcept {
        const timespec timeout = os::to_timespec(nanoseconds);
        kernel_call(SYS_futex, &phase, FUTEX_WAIT, former, &timeout);
        return phase.load(std::memory_order_acquire) != former;
    }
};

namespace {

using Exchange = StoppedThreads::Exchange;

#if defined(__x86_64__)

// All of this runs in the child, which has its parent's thread-local storage and so calls nothing of libc's.

/// The start of a file about the thread with that id; empty if it has ended.
std::string_view read_about(long folder, const char* id, const char* file, std::span<char> buffer) noexcept {
    const long size = kernel_call(SYS_read, ProcFile(file, ProcFile(id, folder).descriptor()).descriptor(),
                                  buffer.data(), buffer.size());
    return {buffer.data(), static_cast<size_t>(std::max(size, 0L))};
}

/// A main thread that has called pthread_exit() stays listed.
bool has_ended(long folder, const char* id) noexcept {
    char buffer[64];
    const std::string_view status = read_about(folder, id, "stat", buffer);
    const size_t name_end = status.rfind(')');
    return name_end == std::string_view::npos || name_end + 2 >= status.size() ||
           status[name_end + 2] == 'Z' || status[name_end + 2] == 'X';
}

/// A stop would make these calls return after a part of their bytes, which not every program expects.
bool is_in_mid_transfer(long folder, const char* id) noexcept {
    char buffer[80];
    std::string_view call = read_about(folder, id, "syscall", buffer);
    const uint64_t number = number_of(take_word(call));
    if (number == SYS_write || number == SYS_writev || number == SYS_sendto || number == SYS_sendmsg)
        return true;
    if (number != SYS_recvfrom && number != SYS_recvmsg) return false;
    std::string_view flags;
    for (int place = number == SYS_recvfrom ? 4 : 3; place > 0; --place) flags = take_word(call);
    take_word(flags, 'x');
    constexpr uint64_t wait_for_all = 0x100;
    return (number_of(flags, 16) & wait_for_all) != 0;
}

/// Returns whether there was a thread that is not listed yet.
bool seize_new_threads(Exchange& exchange) noexcept {
    const size_t known = exchange.count;
    kernel_call(SYS_lseek, exchange.folder, 0, SEEK_SET);
    long size = 0;
    while ((size = kernel_call(SYS_getdents64, exchange.folder, exchange.names, sizeof exchange.names)) > 0) {
        for (long offset = 0; offset < size;) {
            const auto* entry = reinterpret_cast<const dirent64*>(exchange.names + offset);
            offset += entry->d_reclen;
            const auto id = static_cast<int>(number_of(entry->d_name));
            if (entry->d_name[0] == '.' || id == exchange.exiting_thread ||
                std::ranges::count(std::span(exchange.threads, known), id, &StoppedThread::id) != 0)
                continue;
            if (exchange.count == exchange.capacity) return false;
            StoppedThread& thread = exchange.threads[exchange.count++];
            thread.id = id;
            // tgkill() makes sure of the id, as /proc may be that of another PID namespace.
            if (kernel_call(SYS_tgkill, exchange.process, id, 0) == 0 &&
                !is_in_mid_transfer(exchange.folder, entry->d_name) &&
                kernel_call(SYS_ptrace, PTRACE_SEIZE, id, 0, 0) == 0) {
                kernel_call(SYS_ptrace, PTRACE_INTERRUPT, id, 0, 0);
            } else {
                thread.state =
                    has_ended(exchange.folder, entry->d_name) ? StoppedThread::gone : StoppedThread::missed;
            }
        }
    }
    exchange.is_complete = size == 0 && exchange.count == known;
    return exchange.count != known;
}

void take_registers(StoppedThread& thread) noexcept {
    constexpr uint64_t red_zone = 128;
    constexpr long restart_unless_handled = -514;  // the kernel's ERESTARTNOHAND
    user_regs_struct general{};
    if (kernel_call(SYS_ptrace, PTRACE_GETREGS, thread.id, 0, &general) != 0) {
        thread.state = StoppedThread::gone;
        return;
    }
    const bool is_in_call = static_cast<long>(general.orig_rax) >= 0;
    // The kernel restarts most calls after a stop, but lets some fail, such as epoll_wait().
    if (is_in_call && static_cast<long>(general.rax) == -EINTR && general.orig_rax != SYS_close &&
        general.orig_rax != SYS_rt_sigreturn)
        kernel_call(SYS_ptrace, PTRACE_POKEUSER, thread.id, offsetof(user_regs_struct, rax),
                    restart_unless_handled);
    thread.state = StoppedThread::stopped;
    thread.thread_pointer = general.fs_base;
    thread.stack_start = general.rsp - red_zone;
    __builtin_memcpy(thread.registers, &general, sizeof general);
    if (user_fpregs_struct vectors{};
        !is_in_call && kernel_call(SYS_ptrace, PTRACE_GETFPREGS, thread.id, 0, &vectors) == 0)
        __builtin_memcpy(thread.registers + sizeof general / 8, vectors.xmm_space, sizeof vectors.xmm_space);
    static_assert(sizeof general + sizeof user_fpregs_struct::xmm_space == sizeof thread.registers);
}

/// A thread that waits for a disk, or for a child of vfork(), does not stop. It gets about a second.
void await_seized_threads(Exchange& exchange) noexcept {
    constexpr uint64_t pause = 200'000;  // nanoseconds
    int pauses_left = 4000;
    for (StoppedThread& thread : std::span(exchange.threads, exchange.count)) {
        while (thread.state == StoppedThread::seized) {
            int status = 0;
            const long result = kernel_call(SYS_wait4, thread.id, &status, __WALL | WNOHANG, 0);
            if (result == 0 && pauses_left-- > 0) {
                exchange.await(Exchange::may_stop, pause);
            } else if (result <= 0 || !WIFSTOPPED(status)) {
                thread.state = result == 0 ? StoppedThread::missed : StoppedThread::gone;
            } else {
                thread.signal = status >> 16 == 0 ? WSTOPSIG(status) : 0;
                take_registers(thread);
            }
        }
    }
}

[[noreturn]] void hold_threads(Exchange& exchange) noexcept {
    // A filter that kills this process then leaves no core file.
    if (!exchange.shares_memory) kernel_call(SYS_prctl, PR_SET_DUMPABLE, 0);
    kernel_call(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (kernel_call(SYS_getppid) == exchange.process) {
        while (!exchange.await(Exchange::starting, os::second)) continue;
        while (seize_new_threads(exchange)) await_seized_threads(exchange);
        await_seized_threads(exchange);
        exchange.announce(Exchange::has_stopped);
        while (!exchange.await(Exchange::has_stopped, os::second)) continue;
        for (const StoppedThread& thread : std::span(exchange.threads, exchange.count)) {
            if (thread.state == StoppedThread::stopped)
                kernel_call(SYS_ptrace, PTRACE_DETACH, thread.id, 0, thread.signal);
        }
    }
    for (;;) kernel_call(SYS_exit, 0);
}

/// The child's end sends no signal, and the program's wait() does not see it. The runtime watches libc's
/// clone(), and would put this thread's events on its slow path.
long start_child(Exchange& exchange) noexcept {
    const long flags = CLONE_FILES | CLONE_UNTRACED | (exchange.shares_memory ? CLONE_VM : 0);
    long result = SYS_clone;
    asm volatile(
        "syscall\n"
        "test %%rax, %%rax\n"
        "jnz 1f\n"
        "mov %%rdx, %%rdi\n"
        "call *%%rbx\n"
        "1:"
        : "+a"(result)
        : "D"(flags), "S"(std::end(exchange.stack)), "d"(&exchange), "b"(hold_threads)
        : "rcx", "r11", "cc", "memory");
    return result;
}

#else

/// On AArch64 a call that a stop has made fail cannot be restarted, since its first argument is gone.
long start_child(Exchange& /*exchange*/) noexcept { return -ENOSYS; }

#endif

}  // namespace

StoppedThreads::StoppedThreads(size_t count, bool has_filter) noexcept
    : exchange_(count > 1 ? 1 : 0, count > 1 ? MAP_SHARED : MAP_PRIVATE),
      threads_(count > 1 ? 2 * count + 256 : 0, count > 1 ? MAP_SHARED : MAP_PRIVATE),
      missed_(count - 1) {
    if (exchange_.empty() || threads_.empty()) return;
    const ProcFile folder("/proc/self/task");
    Exchange& exchange = exchange_[0];
    exchange.process = kernel_call(SYS_getpid);
    exchange.exiting_thread = kernel_call(SYS_gettid);
    exchange.folder = folder.descriptor();
    // Older kernels end all processes that share memory with one that a filter kills.
    exchange.shares_memory = !has_filter;
    exchange.threads = threads_.data();
    exchange.capacity = threads_.size();
    child_ = start_child(exchange);
    if (child_ < 0) return;
    // Yama lets a process trace its parent only by invitation.
    kernel_call(SYS_prctl, PR_SET_PTRACER, child_);
    exchange.announce(Exchange::may_stop);
    await_stop();
}

void StoppedThreads::await_stop() noexcept {
    Exchange& exchange = exchange_[0];
    while (!exchange.await(Exchange::may_stop, 10 * os::millisecond)) {
        if (kernel_call(SYS_wait4, child_, 0, __WALL | WNOHANG, 0) == 0) continue;
        child_ = -1;
        return;
    }
    listed_ = exchange.count;
    missed_ = static_cast<size_t>(
        std::ranges::count(threads_.first(listed_), StoppedThread::missed, &StoppedThread::state));
    if (!exchange.is_complete) ++missed_;
}

StoppedThreads::~StoppedThreads() {
    if (child_ < 0) return;
    exchange_[0].announce(Exchange::may_resume);
    while (kernel_call(SYS_wait4, child_, 0, __WALL, 0) == -EINTR) continue;
}

}  // namespace furrow::preload
