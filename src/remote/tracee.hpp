#pragma once

#include <sys/ptrace.h>
#include <sys/user.h>

#include <functional>
#include <optional>

#include "remote/process.hpp"

namespace furrow::remote {

/// What the kernel leaves as the result of a system call that it is going to restart.
enum Restart : int64_t {
    restart_unless_interrupting_handler = -512,
    restart_always = -513,
    restart_unless_handler = -514,
    /// By restart_syscall(), from what the kernel has kept of the time that is left.
    restart_with_rest = -516,
};

/// Whether the thread has been stopped in a system call that waits.
bool is_waiting(const user_regs_struct& registers);

/// Runs `work`, which alone may use Tracees, on a thread of its own. When that ends, the kernel lets go even
/// of those that have never stopped. Throws what `work` throws.
void as_tracer(const std::function<void()>& work);

/// A thread under ptrace(). It goes on as it is, however this process ends: no stop is made by a signal, and
/// no signal is taken from it.
class Tracee {
public:
    enum class Stop { interrupted, system_call, fault, ended, timeout };

    /// Asks it to stop. Nothing if it has ended. Throws a SystemError if that is forbidden.
    static std::optional<Tracee> seize(pid_t process, pid_t thread);
    Tracee(Tracee&& other) noexcept : process_(other.process_), thread_(std::exchange(other.thread_, 0)) {}
    Tracee& operator=(Tracee&&) = delete;
    ~Tracee();

    pid_t id() const { return thread_; }

    /// Signals are passed on meanwhile. A system call that fails because of the stop is set to start again.
    /// `deadline` is on the monotonic clock.
    Stop wait(uint64_t deadline);
    /// Has it run until its next system call begins or ends.
    void run_to_system_call();
    /// Has it stop again before it runs any instruction.
    void run_to_interruption();

    // These throw a SystemError, as when it has been killed.
    user_regs_struct registers() const;
    void set_registers(const user_regs_struct& registers) const;
    /// As XSAVE stores it.
    std::string vector_state() const;
    void set_vector_state(std::string state) const;
    uint64_t blocked_signals() const;
    void set_blocked_signals(uint64_t signals) const;
    /// The address of its struct rseq; 0 if it has none, or the kernel does not tell.
    uint64_t sequence_area() const;

private:
    Tracee(pid_t process, pid_t thread) : process_(process), thread_(thread) {}
    void request(int action, uintptr_t first, const void* second) const;
    void restart_failed_call() const;

    pid_t process_;
    pid_t thread_;
    bool follows_system_calls_ = false;
};

}  // namespace furrow::remote
