#include "os/process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>

#include "os/directory.hpp"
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

constexpr int readiness_descriptor = 3;
constexpr char ready_mark = '\n';

void close_descriptors_from(int first) noexcept {
    constexpr long close_range = 436;  // which older headers lack
    if (syscall(close_range, first, ~0U, 0) == 0) return;
    for (long number = first; number < std::min(sysconf(_SC_OPEN_MAX), 65536L); ++number)
        close(static_cast<int>(number));
}

[[noreturn]] void become_daemon(const std::function<void()>& body, int report, bool keeps_streams) {
    setsid();
    // The second fork leaves a process that nobody has to wait for.
    if (fork() != 0) _exit(0);
    dup2(report, readiness_descriptor);
    fcntl(readiness_descriptor, F_SETFD, 0);
    close_descriptors_from(readiness_descriptor + 1);
    for (int stream = 0; stream < (keeps_streams ? 1 : 3); ++stream) {
        close(stream);
        open("/dev/null", O_RDWR);
    }
    sigset_t no_signals;
    sigemptyset(&no_signals);
    sigprocmask(SIG_SETMASK, &no_signals, nullptr);
    try {
        std::filesystem::current_path("/");
        body();
        _exit(0);
    } catch (const std::exception& error) {
        report_ready(error.what());
        _exit(1);
    }
}

}  // namespace

void start_daemon(const std::function<void()>& body, bool keeps_streams) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw SystemError("cannot create a pipe");
    const Descriptor report(ends[0]);
    Descriptor child_end(ends[1]);
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child < 0) throw SystemError("cannot start a process");
    if (child == 0) become_daemon(body, child_end.get(), keeps_streams);
    child_end = Descriptor();
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
    std::string answer;
    for (char letter = 0; TEMP_FAILURE_RETRY(read(report.get(), &letter, 1)) == 1;) answer += letter;
    if (answer.empty()) throw SystemError("a background process ended as it started", ECHILD);
    if (answer != std::string{ready_mark}) throw Error(answer);
}

void report_ready(const std::string& failure) noexcept {
    static bool has_reported = false;
    struct stat status {};
    if (std::exchange(has_reported, true) || fstat(readiness_descriptor, &status) != 0 ||
        !S_ISFIFO(status.st_mode))
        return;
    // The one who asked may be gone.
    const auto former = signal(SIGPIPE, SIG_IGN);
    [[maybe_unused]] const ssize_t written =
        failure.empty() ? write(readiness_descriptor, &ready_mark, 1)
                        : write(readiness_descriptor, failure.data(), failure.size());
    signal(SIGPIPE, former);
    close(readiness_descriptor);
}

int run_to_end(const std::vector<std::string>& command,
               const std::map<std::string, std::string>& environment) {
    std::fflush(nullptr);
    signal(SIGCHLD, SIG_DFL);
    int status = 0;
    const pid_t child = start_process({find_program(command.at(0)), command, environment});
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return exit_status_of(status);
}

bool is_stopped(pid_t process) {
    try {
        // The state follows the name, which may hold anything.
        const std::string line = read_file("/proc/" + std::to_string(process) + "/stat");
        const std::string state = line.substr(line.rfind(')') + 1, 2);
        return state == " T" || state == " t";
    } catch (const SystemError&) {
        return false;
    }
}

std::optional<pid_t> thread_named(pid_t process, std::string_view name) {
    try {
        const Directory threads("/proc/" + std::to_string(process) + "/task");
        for (const std::string& thread : threads.names()) {
            if (read_file(threads.path() / thread / "comm") == std::string(name) + "\n")
                return std::stoi(thread);
        }
    } catch (const SystemError&) {
        // It has ended.
    }
    return std::nullopt;
}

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
    // The child waits until this pipe is closed.
    if (pipe2(ends, O_CLOEXEC) != 0) throw SystemError("cannot create a pipe");
    const Descriptor gate(ends[0]);
    Descriptor bolt(ends[1]);
    const pid_t child = fork();
    if (child < 0) throw SystemError("cannot start a process");
    if (child != 0 && launch.before_exec) launch.before_exec(child);
    bolt = Descriptor();
    if (child == 0) {
        if (char nothing = 0; launch.before_exec && TEMP_FAILURE_RETRY(read(gate.get(), &nothing, 1)) < 0)
            _exit(126);
        if (launch.ignores_children) signal(SIGCHLD, SIG_IGN);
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

void fill_standard_descriptors() noexcept {
    // open() gives the lowest number that is free. A write fails, as it would have.
    for (int number = 0; number <= STDERR_FILENO; ++number) {
        if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
    }
}

// All that this process opens itself has FD_CLOEXEC.
void let_go_of_inherited_descriptors() {
    const Descriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
    for (const int number : {STDIN_FILENO, STDOUT_FILENO}) dup2(nowhere.get(), number);
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error)) {
        const int number = std::stoi(entry.path().filename());
        if (number > STDERR_FILENO && fcntl(number, F_GETFD) == 0) close(number);
    }
}

void die_of(int signal_number) noexcept {
    std::fflush(nullptr);
    signal(signal_number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    raise(signal_number);
    // The first process of a PID namespace cannot signal itself to death.
    _exit(128 + signal_number);
}

void raise_descriptor_limit() noexcept {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace furrow::os
