#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "control/control.hpp"
#include "control/programs.hpp"
#include "doctor/checks.hpp"
#include "os/error.hpp"
#include "os/executable.hpp"
#include "os/host.hpp"
#include "os/process.hpp"
#include "session/files/run_directory.hpp"
#include "shm/doorbell.hpp"
#include "text/quantity.hpp"

namespace furrow::doctor {
namespace {

/// What /proc tells.
class Process {
public:
    explicit Process(pid_t id) : id_(id), folder_("/proc/" + std::to_string(id)) {
        std::istringstream maps(os::read_file(folder_ / "maps"));
        for (std::string line; std::getline(maps, line);) {
            const size_t path = line.find('/');
            if (path == std::string::npos) continue;
            tracers.note(line.substr(path));
            if (line.ends_with("/doorbell")) doorbells_.push_back(line.substr(path));
        }
        // A static program has the library in its own file.
        if (tracers.furrow.empty() && !doorbells_.empty() &&
            os::inspect_executable(folder_ / "exe").is_static) {
            std::error_code ignored;
            tracers.furrow = read_symlink(folder_ / "exe", ignored);
        }
    }

    bool is_sandboxed() const { return std::atoi(status("Seccomp:")[0].c_str()) != 0; }
    pid_t id() const { return id_; }
    std::string topic() const { return fmt::format("process {} ({})", id_, status("Name:").at(0)); }
    /// The id that it sees itself.
    pid_t inner_id() const {
        const std::vector<std::string> ids = status("NSpid:");
        return ids.size() > 1 ? std::stoi(ids.back()) : id_;
    }
    uid_t user() const { return std::stoul(status("Uid:").at(1)); }
    /// By shm::Attribute. In a user namespace of its own it may see other ids than these.
    std::array<uint32_t, shm::attribute_count> attributes() const {
        const auto real = [&](const char* key) { return static_cast<uint32_t>(std::stoul(status(key)[0])); };
        return {static_cast<uint32_t>(inner_id()), real("Uid:"), real("Gid:")};
    }
    /// The file that it sees under that name.
    std::filesystem::path file(const std::filesystem::path& name) const {
        return folder_ / "root" / name.relative_path();
    }
    bool shares_mounts() const {
        std::error_code ignored;
        return std::filesystem::equivalent(file("/dev/shm"), "/dev/shm", ignored);
    }

    /// Whether a ring in that run directory reaches it. Root also rings at the other users' doorbells.
    bool listens_at(const std::filesystem::path& run_directory) const {
        const auto is_ours = [&](const std::filesystem::path& doorbell) {
            std::error_code ignored;
            return std::filesystem::equivalent(file(doorbell), run_directory / "doorbell", ignored);
        };
        return std::ranges::any_of(doorbells_, is_ours) || (geteuid() == 0 && user() != 0 && shares_mounts());
    }

    /// As it was when the process started.
    std::string variable(const std::string& name) const {
        std::istringstream all(os::read_file(folder_ / "environ"));
        for (std::string entry; std::getline(all, entry, '\0');) {
            if (entry.starts_with(name + "=")) return entry.substr(name.size() + 1);
        }
        return "";
    }

    Tracers tracers;

private:
    /// The values on a line of the file `status`; at least one.
    std::vector<std::string> status(const std::string& key) const {
        const std::string all = "\n" + os::read_file(folder_ / "status");
        const size_t start = std::min(all.find("\n" + key + "\t"), all.size() - 1);
        std::istringstream line(all.substr(start, all.find('\n', start + 1) - start));
        line.ignore(std::ssize(key) + 2);
        std::vector<std::string> values;
        for (std::string value; std::getline(line, value, '\t');) values.push_back(value);
        return values.empty() ? std::vector<std::string>{""} : values;
    }

    pid_t id_;
    std::filesystem::path folder_;
    std::vector<std::filesystem::path> doorbells_;
};

/// For a process that has not answered.
Check explain_silence(const Process& process) {
    const auto because = [&](std::string finding, std::string advice) {
        return Check{process.topic(), Check::problem, std::move(finding), std::move(advice)};
    };
    if (!process.tracers.lttng.empty())
        return because("it has loaded LTTng's own " + process.tracers.lttng.string(),
                       "restart it after eval \"$(furrow env)\", or under 'furrow record'");
    if (process.tracers.furrow.empty())
        return because("it has loaded no tracer, and Furrow cannot add one to a running process",
                       "link it with -lfurrow, or restart it under 'furrow record --memory' or --locks");
    if (const std::string other = describe_other_layout(process.file(process.tracers.furrow)); !other.empty())
        return because("it has loaded " + process.tracers.furrow.string() + ", " + other,
                       "use that release's tools, or restart it after eval \"$(furrow env)\"");
    if (!process.variable("FURROW_SESSION").empty())
        return because("it runs under 'furrow record', and joins no new session", "");
    if (process.variable("FURROW_ATTACH") == "0")
        return because("it has FURROW_ATTACH=0, and joins only sessions that ran when it started",
                       "restart it without that, or after 'furrow start'");
    if (os::is_stopped(process.id())) return because("it is stopped", "it joins when it runs again");
    if (geteuid() != 0 && process.user() != geteuid())
        return because("it is another user's", "create the session as that user, or as root");
    if (!process.shares_mounts())
        return because("it is in a container or a jail, with a /dev/shm of its own",
                       "mount the run directory there, and name it in the program's FURROW_RUNDIR");
    for (const char* name : {"FURROW_RUNDIR", "FURROW_HOME", "LTTNG_HOME"}) {
        if (const std::string value = process.variable(name); value != os::environment(name))
            return because(value.empty()
                               ? fmt::format("it has no {}, and so another run directory", name)
                               : fmt::format("it has {}={}, and so another run directory", name, value),
                           "give the commands and the program the same value");
    }
    if (!os::thread_named(process.id(), shm::listener_name)) {
        if (process.is_sandboxed())
            return because(
                "it has no tracepoints, or its seccomp filter forbids the calls that join a session",
                "start the session before the program");
        return because("it has no tracepoints yet, or cannot start a thread",
                       "start the session before the program");
    }
    return because("it has loaded " + process.tracers.furrow.string() + ", but does not answer",
                   "restart it with FURROW_DEBUG=1 to see why");
}

bool is_tracked(const Process& process, const session::Definition& definition) {
    const std::array<uint32_t, shm::attribute_count> values = process.attributes();
    for (size_t attribute = 0; attribute < values.size(); ++attribute) {
        const session::Tracker& tracker = definition.trackers[attribute];
        if (!tracker.allows_all &&
            std::ranges::count(tracker.allowed, values[attribute], &session::Tracker::Value::number) == 0)
            return false;
    }
    return true;
}

void check_process(Checks& checks, const Process& process, const collector::Catalog* answer) {
    if (answer == nullptr) return checks.push_back(explain_silence(process));
    const auto count = std::ranges::count_if(answer->events(), [](const collector::Catalog::Event& event) {
        return !event.layout.event_class.name.starts_with("lttng_ust_statedump:");
    });
    checks.push_back(
        {process.topic(), count == 0 ? Check::warning : Check::ok,
         fmt::format("sessions can record it; it has {}, and has loaded {}",
                     text::count_of(count, "type") + " of event", process.tracers.furrow.string())});
    for (const session::SessionEntry& entry : session::list_sessions()) {
        if (!is_tracked(process, control::Control(entry).definition()))
            checks.push_back(
                {process.topic(), Check::problem, "the trackers of session " + entry.name + " leave it out",
                 "'furrow list " + entry.name + "' shows them, and 'furrow track' adds to them"});
    }
    if (process.variable("GLIBC_TUNABLES").find("glibc.pthread.rseq=0") != std::string::npos)
        checks.push_back({process.topic(), Check::warning, "its events take the slower spare lanes",
                          "take glibc.pthread.rseq=0 out of its GLIBC_TUNABLES"});
}

}  // namespace

void check_processes(Checks& checks, std::optional<pid_t> only) {
    if (only && !std::filesystem::exists("/proc/" + std::to_string(*only)))
        throw Error(fmt::format("there is no process {}", *only));
    control::Survey survey;
    try {
        survey = control::survey_programs();
    } catch (const Error& error) {
        return checks.push_back({"programs", Check::problem, error.what()});
    }
    const std::filesystem::path run_directory = session::open_run_directory().path();
    // Processes of different namespaces may have answered with the same id.
    const auto answer_of = [&](const Process& process) -> const collector::Catalog* {
        const auto found = std::ranges::find(survey.programs, process.inner_id(), [](const auto& program) {
            return static_cast<pid_t>(program.process()->id);
        });
        return found != survey.programs.end() && process.listens_at(run_directory) ? &*found : nullptr;
    };
    if (only) {
        try {
            const Process process(*only);
            return check_process(checks, process, answer_of(process));
        } catch (const Error& error) {
            return checks.push_back({fmt::format("process {}", *only), Check::problem, error.what(),
                                     "another user's process needs a session of that user's, or of root's"});
        }
    }

    checks.push_back({"programs", Check::ok,
                      "sessions can record " + text::count_of(survey.programs.size(), "running program")});
    constexpr size_t max_named = 10;
    size_t unreached = 0;
    for (const std::string& name : os::Directory("/proc").names()) {
        try {
            if (std::isdigit(name[0]) == 0) continue;
            const Process process(std::stoi(name));
            if ((process.tracers.furrow.empty() && process.tracers.lttng.empty()) ||
                answer_of(process) != nullptr)
                continue;
            if (!process.variable("FURROW_SESSION").empty() || ++unreached > max_named) continue;
            checks.push_back(explain_silence(process));
            // Nobody may want to record this one.
            checks.back().verdict = Check::warning;
        } catch (const SystemError&) {
            // It has ended, or is another user's.
        }
    }
    if (unreached > max_named)
        checks.push_back(
            {"programs", Check::warning, fmt::format("{} more are out of reach", unreached - max_named)});
}

}  // namespace furrow::doctor
