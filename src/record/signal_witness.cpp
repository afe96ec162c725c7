#include "record/signal_witness.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "os/host.hpp"

namespace furrow::record {

// It has a program and a name of its own, so that `pkill furrow` and `pidof furrow` pass it over.
SignalWitness::SignalWitness() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return;
    socket_ = os::Descriptor(ends[0]);
    const os::Descriptor its_end(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, its_end.get(), STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDOUT_FILENO);
    sigset_t all_signals;
    sigfillset(&all_signals);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    char name[] = "signal-witness";
    char* const arguments[] = {name, nullptr};
    const std::filesystem::path program = os::installation_prefix() / "lib/furrow" / name;
    if (posix_spawn(&process_, program.c_str(), &actions, &attributes, arguments, &arguments[1]) != 0)
        process_ = 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
}

bool SignalWitness::has_also_got(const siginfo_t& signal) {
    constexpr int timeout_milliseconds = 2000;
    pollfd answer{socket_.get(), POLLIN, 0};
    pid_t sender = -1;
    if (process_ != 0 && send(socket_.get(), &signal.si_signo, sizeof signal.si_signo, MSG_NOSIGNAL) > 0 &&
        TEMP_FAILURE_RETRY(poll(&answer, 1, timeout_milliseconds)) == 1 &&
        recv(socket_.get(), &sender, sizeof sender, 0) == sizeof sender)
        return sender == signal.si_pid;
    dismiss();
    // A terminal signals the whole foreground group. Only the hang-up goes to the session's leader alone.
    return signal.si_code == SI_KERNEL && !(signal.si_signo == SIGHUP && getsid(0) == getpid());
}

void SignalWitness::dismiss() noexcept {
    if (process_ == 0) return;
    kill(process_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
    process_ = 0;
}

void SignalWitness::note_reaped(pid_t child) noexcept {
    if (child == process_) process_ = 0;
}

}  // namespace furrow::record
