#include <fmt/core.h>
#include <sys/wait.h>

#include <condition_variable>

#include "agent/server.hpp"
#include "control/search_paths.hpp"
#include "injection/injection.hpp"
#include "os/clock.hpp"
#include "os/cpu_timers.hpp"
#include "os/host.hpp"
#include "os/step.hpp"
#include "record/recorder.hpp"
#include "record/supervised_command.hpp"

namespace furrow::record {
namespace {

/// How long after the command's end its remaining processes have to start a traced program.
constexpr uint64_t orphan_grace = os::second;

std::map<std::string, std::string> environment_for(const RecordingRequest& request,
                                                   const Recorder& recorder) {
    const control::SearchPath libraries = control::library_search_path();
    const std::string outer = os::environment("FURROW_SESSION");
    const control::SearchPath modules = control::python_search_path();
    std::map<std::string, std::string> environment{
        {libraries.variable, libraries.value},
        {modules.variable, modules.value},
        {"FURROW_SESSION", recorder.sessions() + (outer.empty() ? "" : ":" + outer)}};
    if (request.hooks.needs_hooks()) environment["FURROW_HOOKS"] = recorder.folder().path();
    if (request.memory_sampling != 0)
        environment["FURROW_MEMORY_SAMPLING"] = std::to_string(request.memory_sampling);
    return environment;
}

/// Has the command followed from its exec() on or, where the kernel refuses that, sample itself.
void arrange_profile(sampler::Sampler& sampler, const RecordingRequest& request, os::Launch& launch) {
    launch.before_exec = [&sampler](pid_t child) { sampler.follow_command(child); };
    if (sampler.refusal() == 0) return;
    launch.environment["FURROW_PROFILE_RATE"] = std::to_string(request.profile_rate);
    request.say(fmt::format("the kernel refuses perf_event_open, so {}; 'furrow doctor' says more",
                            os::cpu_timers_spare_calls()
                                ? "timers take the samples, and the profile is coarser"
                                : "the profile has waits but no samples"));
}

/// Decides how long to record after the command has ended. A daemon, or a job that the command left in the
/// background, is followed if it uses Furrow. Others, such as an agent that the command happened to start,
/// must not keep the recording open for ever.
class Orphans {
public:
    bool are_followed(const collector::Collector& collector, const SupervisedCommand& command,
                      const RecordingRequest& request) {
        if (ended_at_ == 0) {
            FURROW_STEP("record.command_ended");
            ended_at_ = os::monotonic_now();
        }
        if (!command.has_descendants()) return false;
        if (os::monotonic_now() - ended_at_ <= orphan_grace) return true;
        if (command.was_interrupted()) return false;
        if (!collector.has_programs()) {
            request.say("the command has left processes running; they are not recorded from here on");
            return false;
        }
        if (!std::exchange(has_said_, true))
            request.say(
                "the command has ended, but programs that it started still run; Ctrl-C ends the recording");
        return true;
    }

private:
    uint64_t ended_at_ = 0;
    bool has_said_ = false;
};

/// Rings once, on a thread of its own, if it has a time.
class Alarm {
public:
    Alarm(std::optional<uint64_t> nanoseconds, std::function<void()> ring) {
        if (!nanoseconds) return;
        thread_ = std::jthread([this, time = std::chrono::nanoseconds(*nanoseconds),
                                ring = std::move(ring)](const std::stop_token& stop) {
            std::mutex mutex;
            std::unique_lock lock(mutex);
            std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
            has_rung_ = !stop.stop_requested();
            ring();
        });
    }

    bool has_rung() const { return has_rung_; }

private:
    /// Sequentially consistent: it is on no path that matters for speed.
    std::atomic<bool> has_rung_{false};
    std::jthread thread_;
};

/// Serves the Java agents of the command's programs, unless the run directory has a server. A process of its
/// own would be one of the command's descendants to us.
class JavaAgents {
public:
    explicit JavaAgents(const os::Directory& run_directory) : run_directory_(run_directory) {}

    /// Call it now and then once there may be an agent, since another's server can end.
    void serve() {
        if (server_ || !failure_.empty() || os::monotonic_now() - tried_at_ < os::second) return;
        tried_at_ = os::monotonic_now();
        try {
            server_ = agent::Server::start(run_directory_.path());
        } catch (const Error& error) {
            failure_ = error.what();
        }
    }

    /// Leaves a server behind if sessions have come to rely on ours.
    void finish(bool has_seen_agent, std::vector<std::string>& warnings) {
        if (has_seen_agent && !failure_.empty())
            warnings.push_back("Java's loggers were not recorded: " + failure_);
        if (std::exchange(server_, nullptr) && control::has_java_rules(run_directory_))
            control::start_agent_server(run_directory_);
    }

private:
    const os::Directory& run_directory_;
    std::unique_ptr<agent::Server> server_;
    uint64_t tried_at_ = 0;
    std::string failure_;
};

}  // namespace

Recording record_command(const RecordingRequest& request) {
    os::Launch launch{os::find_program(request.command.front()), request.command};
    launch.blocked_signals = block_supervised_signals();
    const std::string name = launch.program.filename();
    Recorder recorder(request, name);
    collector::Collector& collector = recorder.collector();
    launch.environment = environment_for(request, recorder);
    const std::string obstacle =
        preload(with_runtimes_needs(request.helpers), launch, recorder.run_directory());
    if (recorder.sampler() != nullptr) arrange_profile(*recorder.sampler(), request, launch);
    const std::unique_ptr<injection::Injection> hooks =
        request.hooks.needs_hooks() ? injection::serve_programs(recorder.folder(), request.hooks,
                                                                recorder.channel_for_running_calls())
                                    : nullptr;
    JavaAgents agents(recorder.run_directory());
    // An agent that finds no server tries again only after three seconds.
    if (name == "java") agents.serve();
    const SupervisedCommand command(launch, [&collector] { collector.wake(); });
    recorder.keep_output();
    FURROW_STEP("record.command_started");

    const Alarm alarm(request.duration, [&collector] { collector.wake(); });
    const bool has_worked = recorder.run([&, orphans = Orphans()]() mutable {
        if (collector.has_java_events()) agents.serve();
        if (alarm.has_rung()) return true;
        if (command.has_ended()) return !orphans.are_followed(collector, command, request);
        // The command's end wakes the collector.
        collector.allow_dozing();
        return false;
    });
    const bool is_cut_off = alarm.has_rung() && !command.has_ended();
    const bool left_programs =
        has_worked && !is_cut_off && command.has_descendants() && collector.has_programs();
    std::vector<std::string> warnings = hooks ? hooks->finish() : std::vector<std::string>();
    if (!obstacle.empty()) warnings.push_back(obstacle);
    Recording recording = recorder.finish(std::move(warnings), obstacle.empty());
    try {
        if (has_worked) agents.finish(collector.has_java_events(), recording.warnings);
    } catch (const std::exception& error) {
        recording.report.failures.insert(error.what());
    }
    for (bool has_asked = false; !command.has_ended(); os::sleep_for(5 * os::millisecond)) {
        if (alarm.has_rung() && !std::exchange(has_asked, true)) command.terminate();
    }
    const bool has_obeyed =
        is_cut_off && WIFSIGNALED(command.wait_status()) && WTERMSIG(command.wait_status()) == SIGTERM;
    recording.wait_status = has_obeyed ? 0 : command.wait_status();
    recording.has_got_sigint = command.has_got_sigint();
    recording.left_programs = left_programs;
    return recording;
}

}  // namespace furrow::record
