#pragma once

#include <sys/ptrace.h>
#include <sys/user.h>

#include <functional>
#include <optional>

#include "remote/process.hpp"

namespace furrow::remote {

inline constexpr uint64_t system_call_size = 2;
/// The bytes below the stack pointer that a function may be using.
inline constexpr uint64_t red_zone = 128;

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
    static std::optional<Tracee> seize(const Process& process, pid_t thread);
    Tracee(Tracee&& other) noexcept : process_(other.process_), thread_(std::exchange(other.thread_, 0)) {}
    Tracee& operator=(Tracee&&) = delete;
    ~Tracee();

    pid_t id() const { return thread_; }

    /// Signals are passed on meanwhile. A system call that the stop has ended is set to go on.
    /// `deadline` is on the monotonic clock.
    Stop wait(uint64_t deadline);
    /// Has it run until its next system call begins or ends.
    void run_to_system_call();
    /// Has it stop again before it runs any instruction.
    void run_to_interruption();

    // These throw a SystemError, as when it has been killed.
    user_regs_struct registers() const;
    /// For unwinding: as they will be once a system call that has been set to go on returns.
    user_regs_struct registers_in_program() const;
    void set_registers(const user_regs_struct& registers) const;
    /// As XSAVE stores it.
    std::string vector_state() const;
    void set_vector_state(std::string state) const;
    uint64_t blocked_signals() const;
    void set_blocked_signals(uint64_t signals) const;
    /// The address of its struct rseq; 0 if it has none, or the kernel does not tell.
    uint64_t sequence_area() const;

private:
    Tracee(const Process& process, pid_t thread) : process_(process), thread_(thread) {}
    void request(int action, uintptr_t first, const void* second) const;
    void resume_system_call() const;

    const Process& process_;
    pid_t thread_;
    bool follows_system_calls_ = false;
};

}  // namespace furrow::remote
