#include "remote/tracee.hpp"

#include <elf.h>
#include <fmt/core.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <future>

#include "os/clock.hpp"
#include "os/process_status.hpp"
#include "remote/transfers.hpp"

namespace furrow::remote {
namespace {

long call_ptrace(int action, pid_t thread, uintptr_t first, uintptr_t second) {
    return syscall(SYS_ptrace, action, thread, first, second);
}

}  // namespace

bool is_waiting(const user_regs_struct& registers) {
    const auto result = static_cast<int64_t>(registers.rax);
    return static_cast<int64_t>(registers.orig_rax) >= 0 &&
           (result == restart_unless_interrupting_handler || result == restart_always ||
            result == restart_unless_handler || result == restart_with_rest);
}

void as_tracer(const std::function<void()>& work) {
    const std::lock_guard lock(os::waiting_mutex());
    std::async(std::launch::async, work).get();
}

std::optional<Tracee> Tracee::seize(const Process& process, pid_t thread) {
    // Without this option, a stop at a system call would become a SIGTRAP if this process were killed.
    if (call_ptrace(PTRACE_SEIZE, thread, 0, PTRACE_O_TRACESYSGOOD) != 0) {
        const int error = errno;
        if (error == ESRCH || !os::ProcessStatus(thread).is_alive()) return std::nullopt;
        throw SystemError(fmt::format("cannot attach to process {}", process.id()), error);
    }
    call_ptrace(PTRACE_INTERRUPT, thread, 0, 0);
    return Tracee(process, thread);
}

Tracee::~Tracee() {
    if (thread_ != 0) call_ptrace(PTRACE_DETACH, thread_, 0, 0);
}

Tracee::Stop Tracee::wait(uint64_t deadline) {
    for (uint64_t pause = 2 * os::microsecond;;) {
        // WNOWAIT: the kernel forgets the signal of a stop that has been collected, and would lose it with
        // us.
        siginfo_t news{};
        constexpr int any = WSTOPPED | WEXITED | WNOHANG | __WALL | __WNOTHREAD;
        if (waitid(P_PID, static_cast<id_t>(thread_), &news, any | WNOWAIT) != 0) return Stop::ended;
        if (news.si_pid == 0) {
            if (os::monotonic_now() > deadline) return Stop::timeout;
            // The end of a main thread is not reported while there are others.
            if (pause >= os::millisecond && !os::ProcessStatus(thread_).is_alive()) return Stop::ended;
            os::sleep_for(std::exchange(pause, std::min(2 * pause, os::millisecond)));
            continue;
        }
        if (news.si_code != CLD_TRAPPED) {
            if (thread_ != process_.id()) waitid(P_PID, static_cast<id_t>(thread_), &news, any);
            return Stop::ended;
        }
        if (news.si_status == (SIGTRAP | 0x80)) return Stop::system_call;
        resume_system_call();
        if (news.si_status >> 8 == PTRACE_EVENT_STOP) return Stop::interrupted;
        // All others are blocked while system calls are followed.
        if (follows_system_calls_ && news.si_status != SIGSTOP) return Stop::fault;
        if (!follows_system_calls_) call_ptrace(PTRACE_INTERRUPT, thread_, 0, 0);
        call_ptrace(follows_system_calls_ ? PTRACE_SYSCALL : PTRACE_CONT, thread_, 0,
                    static_cast<uintptr_t>(news.si_status));
    }
}

// epoll_wait(), sigtimedwait() and others fail with EINTR even where no handler runs. close() has done its
// work.
void Tracee::resume_system_call() const {
    user_regs_struct state{};
    if (call_ptrace(PTRACE_GETREGS, thread_, 0, reinterpret_cast<uintptr_t>(&state)) != 0 ||
        static_cast<int64_t>(state.orig_rax) < 0 || state.orig_rax == SYS_close)
        return;
    if (static_cast<int64_t>(state.rax) == -EINTR) {
        state.rax = static_cast<uint64_t>(restart_unless_handler);
    } else if (!resume_transfer(process_, state)) {
        return;
    }
    call_ptrace(PTRACE_SETREGS, thread_, 0, reinterpret_cast<uintptr_t>(&state));
}

void Tracee::run_to_system_call() {
    follows_system_calls_ = true;
    request(PTRACE_SYSCALL, 0, nullptr);
}

void Tracee::run_to_interruption() {
    follows_system_calls_ = false;
    request(PTRACE_INTERRUPT, 0, nullptr);
    request(PTRACE_CONT, 0, nullptr);
}

void Tracee::request(int action, uintptr_t first, const void* second) const {
    if (call_ptrace(action, thread_, first, reinterpret_cast<uintptr_t>(second)) == 0) return;
    const int error = errno;
    throw SystemError(fmt::format("cannot control thread {}", thread_), error);
}

user_regs_struct Tracee::registers() const {
    user_regs_struct state{};
    request(PTRACE_GETREGS, 0, &state);
    return state;
}

user_regs_struct Tracee::registers_in_program() const {
    return registers_after_transfer(process_, registers());
}

void Tracee::set_registers(const user_regs_struct& registers) const {
    request(PTRACE_SETREGS, 0, &registers);
}

std::string Tracee::vector_state() const {
    std::string state(64U << 10U, '\0');
    iovec space{state.data(), state.size()};
    request(PTRACE_GETREGSET, NT_X86_XSTATE, &space);
    state.resize(space.iov_len);
    return state;
}

void Tracee::set_vector_state(std::string state) const {
    const iovec space{state.data(), state.size()};
    request(PTRACE_SETREGSET, NT_X86_XSTATE, &space);
}

uint64_t Tracee::blocked_signals() const {
    uint64_t signals = 0;
    request(PTRACE_GETSIGMASK, sizeof signals, &signals);
    return signals;
}

void Tracee::set_blocked_signals(uint64_t signals) const {
    request(PTRACE_SETSIGMASK, sizeof signals, &signals);
}

uint64_t Tracee::sequence_area() const {
    constexpr int get_rseq_configuration = 0x420F;  // which older headers lack
    uint64_t configuration[3] = {};
    call_ptrace(get_rseq_configuration, thread_, sizeof configuration,
                reinterpret_cast<uintptr_t>(configuration));
    return configuration[0];
}

}  // namespace furrow::remote
