#include "control/supervisor.hpp"

#include <sys/file.h>

#include <csignal>
#include <set>

#include "control/agents.hpp"
#include "control/clock.hpp"
#include "control/control.hpp"
#include "os/host.hpp"
#include "session/files/run_directory.hpp"
#include "shm/status.hpp"

namespace furrow::control {
namespace {

namespace fs = std::filesystem;

/// Well within the time for which lossless writers wait for a collector.
constexpr uint64_t check_interval = 500 * os::millisecond;

class PidFiles {
public:
    PidFiles() = default;
    PidFiles(const PidFiles&) = delete;
    PidFiles& operator=(const PidFiles&) = delete;
    ~PidFiles() {
        for (const fs::path& path : paths_) unlink(path.c_str());
    }

    void add(const fs::path& path) {
        os::Directory::make(path.parent_path())
            .replace(path.filename(), std::to_string(getpid()) + "\n", 0644);
        paths_.push_back(path);
    }

    /// Leaves the file alone if it names a running process, which may be LTTng's own daemon.
    void add_if_free(const fs::path& path) {
        try {
            const int process = fs::exists(path) ? std::atoi(os::read_file(path).c_str()) : 0;
            if (process <= 0 || !fs::exists("/proc/" + std::to_string(process) + "/exe")) add(path);
        } catch (const std::runtime_error&) {
            // A home folder that cannot be written is no reason not to run.
        }
    }

private:
    std::vector<fs::path> paths_;
};

template <typename Action>
void for_each_own_session(const std::function<void(const std::string&)>& warn, Action action) {
    for (const session::SessionEntry& entry : session::list_sessions()) {
        try {
            if (entry.is_own) action(entry);
        } catch (const Error& error) {
            if (fs::exists(entry.path())) warn(error.what());
        }
    }
}

}  // namespace

void supervise(const SupervisorOptions& options) {
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGINT);
    sigprocmask(SIG_BLOCK, &endings, nullptr);
    signal(SIGPIPE, SIG_IGN);

    const os::Directory run_directory = session::open_run_directory();
    const os::File lock = run_directory.open("supervisor", O_RDWR | O_CREAT, 0600);
    if (flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0) throw Error("a session daemon is already running");
    session::choose_tracing_group(run_directory, options.group);
    leave_clock_choice(lock);
    session::prefer_ctf_2(run_directory, options.prefers_ctf_2);
    session::open_sessions_folder(run_directory);
    session::link_run_directory(run_directory);
    PidFiles pid_files;
    if (options.pid_file) {
        pid_files.add(*options.pid_file);
    } else {
        pid_files.add_if_free(os::folder_to_write_at_home(".lttng") / "lttng-sessiond.pid");
        if (geteuid() == 0 && os::environment("FURROW_RUNDIR").empty())
            pid_files.add_if_free("/var/run/lttng/lttng-sessiond.pid");
    }
    // An agent that finds no server holds up its program's start. It knows nothing of FURROW_RUNDIR, though.
    const bool serves_agents = options.agent_port || os::environment("FURROW_RUNDIR").empty() ||
                               !os::environment("LTTNG_HOME").empty();
    try {
        if (serves_agents) start_agent_server(run_directory, options.agent_port);
    } catch (const Error& error) {
        if (options.agent_port) throw;
        options.warn(std::string("Java's loggers are not recorded: ") + error.what());
    }
    options.on_ready();

    const timespec interval = os::to_timespec(check_interval);
    // A damaged session fails at every check, so warn only of the failures that are new.
    for (std::set<std::string> failures; sigtimedwait(&endings, nullptr, &interval) < 0;) {
        const auto warn = [&, former = std::exchange(failures, {})](const std::string& failure) {
            if (failures.insert(failure).second && !former.contains(failure)) options.warn(failure);
        };
        for_each_own_session(warn, [](const session::SessionEntry& entry) {
            // Without the lock, which a slow command may hold.
            if (!shm::collector_is_alive(*session::StatusPage(os::Directory(entry.path()), O_RDONLY)))
                Control(entry).ensure_collector();
        });
        for (const std::string& failure : options.revive_others()) warn(failure);
        try {
            const os::File server = run_directory.open_if_present(agent_lock_file, O_RDONLY);
            if (server && !server.is_locked() && has_java_rules(run_directory))
                start_agent_server(run_directory, options.agent_port);
        } catch (const Error& error) {
            warn(error.what());
        }
    }
    options.on_ending();
    for_each_own_session(options.warn, [&](const session::SessionEntry& entry) {
        for (const std::string& failure : Control::destroy(entry).diagnostics.failures) options.warn(failure);
    });
    stop_agent_server(run_directory);
    session::choose_tracing_group(run_directory, std::nullopt);
}

}  // namespace furrow::control
