#include "record/supervised_command.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "os/process_status.hpp"

namespace furrow::record {
namespace {

/// The signals that are passed on to the command. Job control signals act on this process as they would on
/// `time`, and fault signals concern this process alone.
sigset_t supervised_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int each : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH,
                           SIGABRT, SIGURG, SIGVTALRM, SIGPROF, SIGIO, SIGPWR, SIGSTKFLT})
        sigaddset(&signals, each);
    for (int each = SIGRTMIN; each <= SIGRTMAX; ++each) sigaddset(&signals, each);
    return signals;
}

bool is_ignored(int number) {
    struct sigaction action {};
    return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

/// Takes a pending signal of that number, without waiting.
bool take_signal(int number, siginfo_t& signal) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, number);
    const timespec at_once{};
    return sigtimedwait(&wanted, &signal, &at_once) == number;
}

}  // namespace

sigset_t block_supervised_signals() {
    sigset_t signals = supervised_signals();
    // With these blocked, the write that would raise one just fails.
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    sigset_t former;
    pthread_sigmask(SIG_BLOCK, &signals, &former);
    return former;
}

SupervisedCommand::SupervisedCommand(os::Launch launch, std::function<void()> on_change)
    : on_change_(std::move(on_change)) {
    // If it stayed ignored here, the kernel would throw the exit status away.
    launch.ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigpending(&came_before_start_);
    child_ = os::start_process(launch);
    os::let_go_of_inherited_descriptors();
    thread_ = std::thread([this] { handle_signals(); });
}

SupervisedCommand::~SupervisedCommand() {
    is_finished_ = true;
    pthread_kill(thread_.native_handle(), SIGCHLD);
    thread_.join();
}

void SupervisedCommand::terminate() const {
    // With the lock, the child cannot be reaped and its number given to another process in between.
    const std::lock_guard lock(os::waiting_mutex());
    if (!has_ended()) kill(child_, SIGTERM);
}

void SupervisedCommand::reap() {
    const std::lock_guard lock(os::waiting_mutex());
    int status = 0;
    int own_status = wait_status_;
    pid_t ended = 0;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        witness_.note_reaped(ended);
        if (ended != child_ || own_status >= 0) continue;
        own_status = status;
        witness_.dismiss();
    }
    has_descendants_ = ended == 0;
    wait_status_ = own_status;
}

bool SupervisedCommand::has_reached_command(const siginfo_t& signal) {
    const bool is_witnessed = witness_.has_also_got(signal);
    const bool is_early = sigismember(&came_before_start_, signal.si_signo) == 1;
    sigdelset(&came_before_start_, signal.si_signo);
    return is_witnessed && !is_early && getpgid(child_) == getpgrp();
}

void SupervisedCommand::pass_on(siginfo_t signal) {
    const int number = signal.si_signo;
    const auto send = [&] {
        signal.si_code == SI_QUEUE ? sigqueue(child_, number, signal.si_value) : kill(child_, number);
    };
    const bool has_reached = has_reached_command(signal);
    if (!has_reached) send();
    // A repeat that came while the witness was being asked has merged there with the first signal, as
    // standard signals do.
    for (const pid_t sender = signal.si_pid;
         has_reached && number < SIGRTMIN && take_signal(number, signal);) {
        if (!has_reached_command(signal) && signal.si_pid != sender) send();
    }
}

// Only this thread reaps, so the child's number is still the child's whenever it is signalled.
void SupervisedCommand::handle_signals() {
    const sigset_t signals = supervised_signals();
    for (siginfo_t signal{}; !is_finished_;) {
        const int number = sigwaitinfo(&signals, &signal);
        if (number == SIGCHLD) {
            reap();
        } else if (number > 0) {
            // One that is ignored, as under nohup, still goes to the command, which may have a handler for
            // it.
            if ((number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM) &&
                !is_ignored(number))
                was_interrupted_ = true;
            if (number == SIGINT) has_got_sigint_ = true;
            if (!has_ended()) pass_on(signal);
        }
        on_change_();
    }
}

}  // namespace furrow::record
