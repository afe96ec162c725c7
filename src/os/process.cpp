#include "os/process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>

#include "os/descriptor.hpp"
#include "os/host.hpp"

namespace furrow::os {
namespace {

/// 0 if the file can be executed, else why not.
int obstacle_to_running(const std::filesystem::path& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return errno;
    if (S_ISDIR(status.st_mode)) return EISDIR;
    return faccessat(AT_FDCWD, path.c_str(), X_OK, AT_EACCESS) == 0 ? 0 : errno;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

}  // namespace

std::filesystem::path find_program(const std::string& name) {
    if (name.find('/') != std::string::npos) {
        if (const int obstacle = obstacle_to_running(name)) throw LaunchError("cannot run " + name, obstacle);
        return name;
    }
    const std::string folders = std::getenv("PATH") != nullptr ? environment("PATH") : "/bin:/usr/bin";
    int obstacle = ENOENT;
    for (size_t start = 0, end = 0; !name.empty() && start <= folders.size(); start = end + 1) {
        end = std::min(folders.find(':', start), folders.size());
        auto path = std::filesystem::path(end > start ? folders.substr(start, end - start) : ".") / name;
        const int found = obstacle_to_running(path);
        if (found == 0) return path;
        if (found == EACCES && access(path.c_str(), F_OK) == 0) obstacle = found;
    }
    const bool is_here = obstacle == ENOENT && obstacle_to_running(name) == 0;
    throw LaunchError(
        "cannot find the command '" + name + "' in PATH" + (is_here ? " (try ./" + name + ")" : ""),
        obstacle);
}

pid_t start_process(const Launch& launch) {
    std::vector<std::string> arguments = launch.arguments;
    std::vector<std::string> variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string variable = *entry;
        if (!launch.environment.contains(variable.substr(0, variable.find('='))))
            variables.push_back(variable);
    }
    for (const auto& [name, value] : launch.environment)
        variables.emplace_back(name).append("=").append(value);
    const std::vector<char*> argument_pointers = pointers_to(arguments);
    const std::vector<char*> variable_pointers = pointers_to(variables);

    // The child writes errno to a pipe that a successful exec closes. Not posix_spawn(), which would leave
    // two of glibc's signals ignored and does not run a script without a first line.
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw SystemError("cannot create a pipe");
    const Descriptor report(ends[0]);
    Descriptor child_end(ends[1]);
    const pid_t child = fork();
    if (child < 0) throw SystemError("cannot start a process");
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &launch.blocked_signals, nullptr);
        execvpe(launch.program.c_str(), argument_pointers.data(), variable_pointers.data());
        const int number = errno;
        _exit(write(child_end.get(), &number, sizeof number) < 0 ? 126 : 127);
    }
    child_end = Descriptor();
    int number = 0;
    if (TEMP_FAILURE_RETRY(read(report.get(), &number, sizeof number)) <= 0) return child;
    waitpid(child, nullptr, 0);
    const char* hint = number == ENOENT ? ", or the interpreter that it names" : "";
    throw LaunchError("cannot run " + launch.program.string() + hint, number);
}

int exit_status_of(int wait_status) noexcept {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

void raise_descriptor_limit() noexcept {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace furrow::os
