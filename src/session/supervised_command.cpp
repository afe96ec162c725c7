#include "session/supervised_command.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

namespace furrow::session {
namespace {

sigset_t supervised_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int each : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH}) {
        sigaddset(&signals, each);
    }
    return signals;
}

/// A terminal signals the whole foreground group, so the command has its own copy. Only the hang-up goes to
/// the session's leader alone.
bool has_reached_command(const siginfo_t& signal) {
    return signal.si_code == SI_KERNEL && !(signal.si_signo == SIGHUP && getsid(0) == getpid());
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

SupervisedCommand::SupervisedCommand(const os::Launch& launch, std::function<void()> on_change)
    : on_change_(std::move(on_change)) {
    // If it was ignored, the kernel would throw the exit status away.
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    child_ = os::start_process(launch);
    thread_ = std::thread([this] { handle_signals(); });
}

SupervisedCommand::~SupervisedCommand() {
    is_finished_ = true;
    pthread_kill(thread_.native_handle(), SIGCHLD);
    thread_.join();
}

void SupervisedCommand::reap() {
    int status = 0;
    int own_status = exit_status_;
    pid_t ended = 0;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        if (ended == child_ && own_status < 0) own_status = os::exit_status_of(status);
    }
    has_descendants_ = ended == 0;
    exit_status_ = own_status;
}

// Only this thread reaps, so the child's number is still the child's whenever it is signalled.
void SupervisedCommand::handle_signals() {
    const sigset_t signals = supervised_signals();
    for (siginfo_t signal{}; !is_finished_;) {
        const int number = sigwaitinfo(&signals, &signal);
        if (number == SIGCHLD) {
            reap();
        } else if (number > 0) {
            if (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM)
                was_interrupted_ = true;
            if (!has_ended() && !has_reached_command(signal)) kill(child_, number);
        }
        on_change_();
    }
}

}  // namespace furrow::session
