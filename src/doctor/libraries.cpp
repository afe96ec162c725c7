#include <fmt/core.h>

#include <cstdio>
#include <memory>
#include <sstream>

#include "control/search_paths.hpp"
#include "doctor/checks.hpp"
#include "os/error.hpp"
#include "os/executable.hpp"
#include "os/file.hpp"
#include "os/host.hpp"
#include "os/process.hpp"
#include "session/files/version_conflicts.hpp"
#include "shm/layout.hpp"
#include "text/printable.hpp"

namespace furrow::doctor {
namespace {

namespace fs = std::filesystem;

fs::path own_runtime() { return os::installation_prefix() / "lib/libfurrow.so.1"; }

struct Loading {
    Tracers tracers = {};
    /// The first library that the loader does not find.
    std::string missing = {};
};

/// Asks the system's loader, through ldd(1), which runs no code of the program's.
Loading list_libraries(const fs::path& program, const std::string& search_path) {
    const std::string command =
        fmt::format("LC_ALL=C LD_LIBRARY_PATH={} ldd {} 2>/dev/null", text::shell_word(search_path),
                    text::shell_word(fs::canonical(program).string()));
    const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "re"), pclose);
    if (!output) throw SystemError("cannot run ldd");
    std::string text;
    for (int letter = 0; (letter = std::fgetc(output.get())) != EOF;) text += static_cast<char>(letter);
    if (text.empty()) throw Error("ldd cannot tell which libraries " + program.string() + " loads");
    Loading loading;
    std::istringstream lines(text);
    // "\tNAME => PATH (ADDRESS)", "\tPATH (ADDRESS)" or "\tNAME => not found".
    for (std::string line; std::getline(lines, line);) {
        if (line.ends_with(" => not found") && loading.missing.empty())
            loading.missing = line.substr(1, line.find(" => ") - 1);
        if (const size_t path = line.find('/'); path != std::string::npos)
            loading.tracers.note(fs::weakly_canonical(line.substr(path, line.rfind(" (0x") - path)));
    }
    return loading;
}

Check judge(const std::string& topic, const std::string& when, const Loading& loading,
            const std::string& remedy) {
    if (!loading.missing.empty())
        return {topic, Check::problem, fmt::format("{} it does not find {}", when, loading.missing), remedy};
    const Tracers& tracers = loading.tracers;
    if (!tracers.lttng.empty())
        return {topic, Check::problem,
                fmt::format("{} it loads LTTng's own {}", when, tracers.lttng.string()), remedy};
    if (const std::string other = describe_other_layout(tracers.furrow); !other.empty())
        return {topic, Check::problem,
                fmt::format("{} it loads {}, {}", when, tracers.furrow.string(), other), remedy};
    std::error_code ignored;
    const bool is_own = fs::equivalent(tracers.furrow, own_runtime(), ignored);
    return {topic, Check::ok,
            fmt::format("{} it loads {}{}", when, tracers.furrow.string(),
                        is_own ? "" : ", of another installation")};
}

}  // namespace

void Tracers::note(const fs::path& library) {
    const std::string name = library.filename();
    if (name.starts_with("libfurrow.so")) furrow = library;
    if (name.starts_with("liblttng-ust.so") && library.string().find("/furrow/lttng/") == std::string::npos)
        lttng = library;
}

std::string describe_other_layout(const fs::path& library) {
    std::error_code ignored;
    const auto version = fs::exists(library, ignored) ? session::version_of_library(library) : std::nullopt;
    if (!version || version->layout == shm::layout_version) return "";
    return fmt::format("of Furrow {} with layout version {}, where these tools have {}", version->release,
                       version->layout, shm::layout_version);
}

void check_installation(Checks& checks) {
    if (!fs::exists(own_runtime())) {
        return checks.push_back({"installation", Check::problem, own_runtime().string() + " is missing",
                                 "install Furrow again; bin/furrow cannot be copied alone"});
    }
    checks.push_back({"installation", Check::ok,
                      fmt::format("Furrow {} in {}", FURROW_VERSION, os::installation_prefix().string())});
}

void check_program(Checks& checks, const std::string& name) {
    const fs::path program = os::find_program(name);
    const os::Executable executable = os::inspect_executable(program);
    const std::string topic = "program " + executable.path.filename().string();
    const auto refuse = [&](std::string finding, std::string advice) {
        checks.push_back({topic, Check::problem, std::move(finding), std::move(advice)});
    };
    if (executable.path != program)
        checks.push_back(
            {"program " + program.filename().string(), Check::ok,
             "a script, which " + executable.path.string() + " runs; ask about the programs that it starts"});
    if (executable.is_32_bit) return refuse("it is a 32-bit program", "Furrow traces 64-bit programs");
    if (executable.is_static) {
        if (!session::version_of_library(executable.path))
            return refuse("it is linked statically, without Furrow",
                          "link it with -lfurrow; helpers need the dynamic loader");
        if (const std::string other = describe_other_layout(executable.path); !other.empty())
            return refuse("it is linked statically with the library " + other,
                          "link it again, or use that release's tools");
        return checks.push_back(
            {topic, Check::ok,
             "it is linked statically with Furrow, so it has its own events but loads no helper"});
    }

    // The loader ignores the environment of a program that changes its identity.
    const bool is_secure = executable.changes_identity;
    const Loading here = list_libraries(executable.path, is_secure ? "" : os::environment("LD_LIBRARY_PATH"));
    const Loading recorded =
        is_secure ? here : list_libraries(executable.path, control::library_search_path().value);
    if (is_secure)
        refuse("it is set-uid or set-gid, or has capabilities, so 'furrow record' cannot reach it",
               "a session of root's can, if the program finds libfurrow.so by itself");
    if (recorded.tracers.furrow.empty() && recorded.tracers.lttng.empty() && recorded.missing.empty()) {
        return checks.push_back(
            {topic, Check::warning, "it links no tracer, so it has events only if it loads one later",
             "link it with -lfurrow, or use 'furrow record --memory', --locks or --functions"});
    }
    const bool has_rpath = !recorded.tracers.lttng.empty() && !executable.first_folders.empty() && !is_secure;
    if (has_rpath) {
        checks.push_back({topic, Check::ok, "under 'furrow record' it gets Furrow's libraries preloaded"});
    } else if (!is_secure) {
        checks.push_back(judge(topic, "under 'furrow record'", recorded, ""));
    }
    Check started_here =
        judge(topic, "started from this shell,", here,
              has_rpath ? "its DT_RPATH comes first; for sessions, name Furrow's libraries in LD_PRELOAD"
                        : "for sessions, start it after eval \"$(furrow env)\"");
    // `furrow record` still works.
    if (started_here.verdict == Check::problem && checks.back().verdict == Check::ok)
        started_here.verdict = Check::warning;
    checks.push_back(started_here);
}

}  // namespace furrow::doctor
