#include "runtime/watched_lifetime.hpp"

#include <alloca.h>
#include <sys/wait.h>

#include <cstdarg>

#include "os/threads.hpp"
#include "runtime/process_events.hpp"
#include "runtime/watched_function.hpp"

namespace furrow::runtime {
namespace {

int watched_setname(pthread_t thread, const char* name) {
    // Beforehand: a thread that is detached may be gone once it has been named.
    const pid_t id = os::id_of(thread);
    const int error = call_original<"pthread_setname_np">(thread, name);
    if (error == 0) note_renaming(id, name);
    return error;
}

/// The argument with the number `path_index` is the program's path; fexecve() has none.
template <Name name, size_t path_index = 0>
int watched_exec(Word first, Word second, Word third = 0, Word fourth = 0, Word fifth = 0) {
    const Word paths[] = {first, second, 0};
    note_exec(reinterpret_cast<const char*>(paths[path_index]));
    const int result = call_original<name>(first, second, third, fourth, fifth);
    note_failed_exec();
    return result;
}

/// execl() and its kin, by the function that takes their arguments as an array.
template <Name name, bool has_environment = false>
int watched_exec_of_list(const char* path, const char* first, ...) {
    std::va_list list;
    va_start(list, first);
    size_t count = 2;
    while (va_arg(list, const char*) != nullptr) ++count;
    va_end(list);
    auto** arguments = static_cast<const char**>(alloca(count * sizeof first));
    arguments[0] = first;
    va_start(list, first);
    for (size_t index = 1; index < count; ++index) arguments[index] = va_arg(list, const char*);
    const Word environment = has_environment ? va_arg(list, Word) : 0;
    va_end(list);
    return watched_exec<name>(reinterpret_cast<Word>(path), reinterpret_cast<Word>(arguments), environment);
}

/// A child that a signal ends cannot tell of its end, so its parent does. Nor can one that calls _exit():
/// strace's child must then make no other system call, and Chromium's has no thread-local storage.
pid_t watched_wait4(pid_t wanted, int* status, int options, rusage* usage) {
    int own_status = 0;
    if (status == nullptr) status = &own_status;
    const pid_t child = call_original<"wait4">(wanted, status, options, usage);
    if (child > 0 && WIFEXITED(*status)) note_child_end(child, WEXITSTATUS(*status), 0);
    if (child > 0 && WIFSIGNALED(*status)) note_child_end(child, 0, WTERMSIG(*status));
    return child;
}

pid_t watched_wait3(int* status, int options, rusage* usage) {
    return watched_wait4(-1, status, options, usage);
}
pid_t watched_waitpid(pid_t wanted, int* status, int options) {
    return watched_wait4(wanted, status, options, nullptr);
}
pid_t watched_wait(int* status) { return watched_wait4(-1, status, 0, nullptr); }

int watched_waitid(idtype_t kind, id_t id, siginfo_t* about, int options) {
    const int result = call_original<"waitid">(kind, id, about, options);
    if (result != 0 || about == nullptr) return result;
    if (about->si_code == CLD_EXITED) note_child_end(about->si_pid, about->si_status, 0);
    if (about->si_code == CLD_KILLED || about->si_code == CLD_DUMPED)
        note_child_end(about->si_pid, 0, about->si_status);
    return result;
}

}  // namespace

std::array<Redirection, 15> lifetime_redirections() noexcept {
    return {redirection<"pthread_setname_np">(watched_setname),
            redirection<"execve">(watched_exec<"execve">),
            redirection<"execv">(watched_exec<"execv">),
            redirection<"execvp">(watched_exec<"execvp">),
            redirection<"execvpe">(watched_exec<"execvpe">),
            redirection<"execveat">(watched_exec<"execveat", 1>),
            redirection<"fexecve">(watched_exec<"fexecve", 2>),
            redirection<"execl">(watched_exec_of_list<"execv">),
            redirection<"execlp">(watched_exec_of_list<"execvp">),
            redirection<"execle">(watched_exec_of_list<"execve", true>),
            redirection<"wait">(watched_wait),
            redirection<"waitpid">(watched_waitpid),
            redirection<"wait3">(watched_wait3),
            redirection<"wait4">(watched_wait4),
            redirection<"waitid">(watched_waitid)};
}

}  // namespace furrow::runtime
