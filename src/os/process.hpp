#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/error.hpp"

namespace furrow::os {

/// A command cannot be run. The exit status is a shell's: 127 if it was not found, else 126.
class LaunchError : public SystemError {
public:
    using SystemError::SystemError;
    int exit_status() const noexcept { return number() == ENOENT ? 127 : 126; }
};

/// The file that execvp() would run. Throws LaunchError.
std::filesystem::path find_program(const std::string& name);

struct Launch {
    std::filesystem::path program;
    std::vector<std::string> arguments;
    /// Set on top of this process's environment.
    std::map<std::string, std::string> environment = {};
    sigset_t blocked_signals = {};
    /// It starts with SIGCHLD ignored.
    bool ignores_children = false;
    /// If set, it is called with the child's id before that calls exec(). It must not throw.
    std::function<void(pid_t)> before_exec = {};
};

/// Starts a child process. Throws LaunchError if the program cannot be executed.
pid_t start_process(const Launch& launch);

/// Runs `body` in a process that has nothing to do with this one: in a session of its own, in the root
/// folder, with no other descriptor than the standard ones, which lead nowhere unless `keeps_streams`.
/// Returns when that process calls report_ready(), which a program that it executes can do too. Throws what
/// it threw or reported as its failure. Only for a process with one thread.
void start_daemon(const std::function<void()>& body, bool keeps_streams = false);
void report_ready(const std::string& failure = "") noexcept;

/// Runs a program to its end, and returns its exit status.
int run_to_end(const std::vector<std::string>& command,
               const std::map<std::string, std::string>& environment = {});

/// Whether a signal or a debugger has stopped the process.
bool is_stopped(pid_t process);

/// The id of the process's first thread of that name; nothing if it has none, or cannot be looked at.
std::optional<pid_t> thread_named(pid_t process, std::string_view name);

/// A shell's number for a status from waitpid().
int exit_status_of(int wait_status) noexcept;

/// Opens /dev/null in place of each standard descriptor that is closed, so that no file gets its number and
/// then a message. Children find it closed, as it was.
void fill_standard_descriptors() noexcept;

/// Closes what this process has only passed on to a child, so that the other end of a pipe sees the child
/// close it. Standard input and output then lead nowhere, and standard error stays.
void let_go_of_inherited_descriptors();

/// Ends this process by a signal that it may have blocked, so that its parent sees that cause.
[[noreturn]] void die_of(int signal_number) noexcept;

/// Lets this process open as many files as its hard limit allows.
void raise_descriptor_limit() noexcept;

}  // namespace furrow::os
