#include <fmt/core.h>
#include <gnu/libc-version.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "control/leftovers.hpp"
#include "doctor/checks.hpp"
#include "os/clock.hpp"
#include "os/cpu_timers.hpp"
#include "os/error.hpp"
#include "os/host.hpp"
#include "os/rseq.hpp"
#include "sampler/kernel_events.hpp"
#include "session/files/run_directory.hpp"
#include "text/quantity.hpp"

namespace furrow::doctor {
namespace {

namespace fs = std::filesystem;

/// Writers commit their buffers in steps of this size.
constexpr uint64_t least_buffer_space = 64U << 10U;
constexpr uint64_t ample_buffer = 16U << 20U;
constexpr uint64_t least_trace_space = 100U << 20U;

Check describe_run_directory(const fs::path& folder) {
    Check check{"run directory", Check::ok, folder};
    for (const char* variable : {"FURROW_RUNDIR", "FURROW_HOME", "LTTNG_HOME"}) {
        if (os::environment(variable).empty()) continue;
        check.finding += fmt::format(", by {}; programs need the same value to join sessions", variable);
        break;
    }
    if (struct statfs system{}; statfs(folder.c_str(), &system) == 0 && system.f_type != TMPFS_MAGIC &&
                                system.f_type != RAMFS_MAGIC) {
        check.verdict = Check::warning;
        check.advice = "it is not in memory, so events can wait for the disk; set FURROW_RUNDIR to a tmpfs";
    }
    return check;
}

void check_buffer_space(Checks& checks, const fs::path& folder) {
    const fs::space_info space = fs::space(folder);
    const uint64_t buffer = session::default_buffer_size(folder);
    // A file system without a limit reports no size.
    const bool is_full = space.capacity != 0 && space.available < 2 * least_buffer_space;
    Check check{"buffer space",
                is_full                 ? Check::problem
                : buffer < ample_buffer ? Check::warning
                                        : Check::ok,
                fmt::format("{} free; by default each CPU in use takes {}",
                            space.capacity == 0 ? "all memory" : text::format_size(space.available),
                            text::format_size(buffer))};
    if (check.verdict != Check::ok)
        check.advice =
            fmt::format("{}; make room (Docker: --shm-size), or set FURROW_RUNDIR to a larger tmpfs",
                        is_full ? "events are lost" : "a burst of events may not fit");
    checks.push_back(check);
    if (const size_t count = control::killed_recordings().size(); count > 0)
        checks.push_back({"buffer space", Check::warning,
                          "buffers are left from " + text::count_of(count, "killed recording"),
                          "'furrow recover -x DIR' saves their events and frees the memory"});
}

Check check_trace_space() {
    const std::string advice = "name another folder with --output";
    try {
        const fs::path traces = fs::absolute(os::home_folder() / "furrow-traces");
        fs::path folder = traces;
        while (!fs::exists(folder)) folder = folder.parent_path();
        if (access(folder.c_str(), W_OK | X_OK) != 0) throw SystemError("cannot write to " + folder.string());
        const uint64_t space = fs::space(folder).available;
        const std::string finding = text::format_size(space) + " free for " + traces.string();
        if (space < least_trace_space) return {"trace space", Check::warning, finding, advice};
        return {"trace space", Check::ok, finding};
    } catch (const std::runtime_error& error) {
        return {"trace space", Check::warning, error.what(), advice};
    }
}

Check check_restartable_sequences() {
    // As the library would.
    const bool registers = os::should_register_own_area(std::getenv("FURROW_RSEQ"));
    if (registers) os::set_sequences_registered(true);
    if (os::current_cpu(os::rseq_area()) < os::possible_cpus())
        return {"rseq", Check::ok, "threads have restartable sequences, so events take no lock"};
    const std::string cause =
        &__rseq_size == nullptr && !registers
            ? fmt::format(
                  "glibc {} registers none, nor does Furrow under a seccomp filter or with FURROW_RSEQ=0; "
                  "set FURROW_RSEQ=1 if the filter allows rseq()",
                  gnu_get_libc_version())
        : os::environment("GLIBC_TUNABLES").find("glibc.pthread.rseq=0") != std::string::npos
            ? "take glibc.pthread.rseq=0 out of GLIBC_TUNABLES"
            : "they need Linux 4.18, and no seccomp filter, sandbox or emulator that refuses rseq()";
    return {"rseq", Check::warning, "no restartable sequences, so each event takes the slower spare lanes",
            cause};
}

Check check_profiling() {
    const int refusal = sampler::perf_refusal();
    if (refusal == 0) return {"profiling", Check::ok, "--profile gets samples and switches from the kernel"};
    return {
        "profiling", Check::warning,
        os::cpu_timers_spare_calls()
            ? "the kernel refuses perf_event_open, so --profile uses timers, which are coarser and miss "
              "static programs"
            : "the kernel refuses perf_event_open and is too old for timers, so --profile records only waits",
        sampler::explain_refusal(refusal)};
}

Check check_clock() {
    if (const std::string plug_in = os::environment("LTTNG_UST_CLOCK_PLUGIN"); !plug_in.empty())
        return {"clock", Check::warning, "each event calls the plug-in " + plug_in,
                "programs without it are not recorded; unset LTTNG_UST_CLOCK_PLUGIN for the quickest path"};
    if (os::counter_is_clock_source())
        return {"clock", Check::ok,
                fmt::format("the clock source is {}, so events read the cycle counter",
                            os::counter_clock_source)};
    const std::string folder = "/sys/devices/system/clocksource/clocksource0/";
    const auto setting = [&](const char* name) {
        std::error_code ignored;
        const std::string text =
            fs::exists(folder + name, ignored) ? os::read_file(folder + name) : "unknown";
        return text.substr(0, text.find('\n'));
    };
    const bool has_counter =
        (" " + setting("available_clocksource") + " ").find(fmt::format(" {} ", os::counter_clock_source)) !=
        std::string::npos;
    return {"clock", Check::warning,
            "the clock source is " + setting("current_clocksource") + ", so each event calls clock_gettime()",
            has_counter ? fmt::format("root can change that: echo {} > {}current_clocksource",
                                      os::counter_clock_source, folder)
                        : fmt::format("the kernel does not offer {} here", os::counter_clock_source)};
}

}  // namespace

bool check_machine(Checks& checks) {
    bool has_run_directory = false;
    try {
        const fs::path folder = session::open_run_directory().path();
        if (access(folder.c_str(), W_OK) != 0) throw SystemError("cannot write to " + folder.string());
        checks.push_back(describe_run_directory(folder));
        check_buffer_space(checks, folder);
        has_run_directory = true;
    } catch (const std::runtime_error& error) {
        checks.push_back({"run directory", Check::problem, error.what()});
    }
    checks.insert(checks.end(),
                  {check_trace_space(), check_restartable_sequences(), check_clock(), check_profiling()});
    return has_run_directory;
}

}  // namespace furrow::doctor
