#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <map>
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
};

/// Starts a child process. Throws LaunchError if the program cannot be executed.
pid_t start_process(const Launch& launch);

/// A shell's number for a status from waitpid().
int exit_status_of(int wait_status) noexcept;

/// Lets this process open as many files as its hard limit allows.
void raise_descriptor_limit() noexcept;

}  // namespace furrow::os
