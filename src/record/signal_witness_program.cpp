// lib/furrow/signal-witness: see signal_witness.hpp. It starts with all signals blocked. For each number that
// it reads from its standard input, it takes one such signal and writes back the sender's id, or -1.

#include <unistd.h>

#include <cerrno>
#include <csignal>

int main() {
    // A service manager signals the processes of a control group one by one.
    const timespec grace{0, 20'000'000};
    for (int number = 0; TEMP_FAILURE_RETRY(read(STDIN_FILENO, &number, sizeof number)) == sizeof number;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        siginfo_t signal{};
        const pid_t sender =
            TEMP_FAILURE_RETRY(sigtimedwait(&wanted, &signal, &grace)) == number ? signal.si_pid : -1;
        if (write(STDIN_FILENO, &sender, sizeof sender) != sizeof sender) return 1;
    }
}
