#include "remote/permission.hpp"

#include <fmt/core.h>

#include <cstring>
#include <fstream>

#include "os/clock.hpp"
#include "os/executable.hpp"
#include "os/process_status.hpp"

namespace furrow::remote {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view other_way = "or start the program with 'furrow record -- PROGRAM'";

bool has_capability_to_trace() {
    constexpr unsigned sys_ptrace = 19;
    return (std::stoull("0" + os::ProcessStatus(getpid()).text("CapEff"), nullptr, 16) >> sys_ptrace & 1U) !=
           0;
}

[[noreturn]] void refuse(pid_t id, const std::string& reason) {
    throw Error(fmt::format("cannot attach to process {}: {}", id, reason), ErrorCode::no_permission);
}

void check_status(pid_t id) {
    const os::ProcessStatus own(getpid());
    for (const pid_t thread : os::threads_of(id)) {
        os::ProcessStatus status(thread);
        // A recorder that has just been killed lets go a moment later.
        for (int tries = 0; tries < 20 && status.number("TracerPid") != 0;
             ++tries, status = os::ProcessStatus(thread))
            os::sleep_for(10 * os::millisecond);
        if (const auto tracer = static_cast<pid_t>(status.number("TracerPid")); tracer != 0)
            refuse(id, fmt::format("another tracer has it, {} (process {}); detach that first",
                                   os::ProcessStatus(tracer).text("Name"), tracer));
        if (status.state() == 'T')
            refuse(id, fmt::format("it is stopped; continue it with 'kill -CONT {}'", id));
        // The filters that both have are those of the container.
        if (status.number("Seccomp") > own.number("Seccomp") || status.number("Seccomp") == 1 ||
            status.number("Seccomp_filters") > own.number("Seccomp_filters"))
            refuse(id, fmt::format("it has a seccomp filter, which may kill it for loading a library; use "
                                   "--profile alone, {}",
                                   other_way));
        if (status.text("x86_Thread_features").find("shstk") != std::string::npos)
            refuse(id, "it runs with a shadow stack, which forbids calls from outside");
    }
}

}  // namespace

std::string explain_refusal(pid_t id, int error) {
    int scope = 0;
    std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
    struct stat status {};
    if (scope == 3) return "Yama forbids all attaching until the next boot (kernel.yama.ptrace_scope is 3)";
    if (scope != 0 && !has_capability_to_trace())
        return fmt::format(
            "Yama forbids it (kernel.yama.ptrace_scope is {}); use sudo, or 'sudo sysctl "
            "kernel.yama.ptrace_scope=0'{}",
            scope, scope == 1 ? fmt::format(", {}", other_way) : "");
    if (geteuid() != 0 && stat(fmt::format("/proc/{}/mem", id).c_str(), &status) == 0 &&
        status.st_uid != geteuid())
        return "it has changed its user, or has made itself undumpable; use sudo";
    if (os::ProcessStatus(getpid()).number("Seccomp") != 0 || (geteuid() == 0 && !has_capability_to_trace()))
        return "the container or sandbox forbids ptrace(); start it with --cap-add=SYS_PTRACE";
    return fmt::format(
        "{}; SELinux or AppArmor may forbid it, or the process has more capabilities; try sudo",
        std::strerror(error));
}

Process open_for_control(pid_t id, std::span<const fs::path> shared) {
    check_status(id);
    try {
        Process process(id);
        const os::Executable executable = os::inspect_executable(process.folder() / "exe");
        if (executable.is_32_bit) refuse(id, "it is a 32-bit program");
        if (executable.is_static && !executable.is_loader)
            refuse(id, "it is linked statically, and so cannot load a library; --profile alone works");
        for (const fs::path& path : shared) {
            std::error_code error;
            if (!equivalent(path, process.folder().string() + "/root" + path.string(), error))
                refuse(id, fmt::format("it is in a container or a sandbox that lacks {}; install Furrow "
                                       "there, and run it with "
                                       "'docker exec' or 'nsenter --all --target {}'",
                                       path.string(), id));
        }
        return process;
    } catch (const SystemError& error) {
        refuse(id, explain_refusal(id, error.number()));
    }
}

}  // namespace furrow::remote
