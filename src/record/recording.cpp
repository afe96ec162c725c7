#include "record/recording.hpp"

#include <fmt/core.h>

#include "agent/server.hpp"
#include "collector/collector.hpp"
#include "control/clock.hpp"
#include "control/search_paths.hpp"
#include "os/clock.hpp"
#include "os/cpu_timers.hpp"
#include "os/host.hpp"
#include "os/step.hpp"
#include "record/recording_trigger.hpp"
#include "record/supervised_command.hpp"
#include "sampler/sampler.hpp"
#include "session/files/latest.hpp"
#include "session/files/output_folder.hpp"
#include "session/files/run_directory.hpp"
#include "session/files/session_folder.hpp"

namespace furrow::record {
namespace {

/// Events are on disk this soon, however few there are.
constexpr uint64_t recording_flush_interval = 250 * os::millisecond;
/// How long after the command's end its remaining processes have to start a traced program.
constexpr uint64_t orphan_grace = os::second;

/// Only the command learns the name of its session, so no other program joins it.
session::PassingSession create_private_session(const os::Directory& run_directory,
                                               const session::Settings& settings,
                                               const session::Definition& definition) {
    if (run_directory.path().string().find(':') != std::string::npos)
        throw Error("the name of the run directory " + run_directory.path().string() +
                    " cannot hold a colon");
    return {session::make_folder(run_directory, "recordings", geteuid() == 0 ? 0711 : 0700),
            std::to_string(getpid()) + "-" + std::to_string(os::random_number()), settings, definition};
}

session::Definition definition_for(const RecordingRequest& request, const os::Directory& run_directory,
                                   shm::Clock clock) {
    session::Definition definition = session::Definition::for_this_machine(clock);
    session::Channel& channel = definition.channels.emplace_back(request.channel);
    channel.subbuffer_count = 4;
    channel.subbuffer_size =
        request.buffer_size.value_or(session::default_buffer_size(run_directory.path())) /
        channel.subbuffer_count;
    channel.sealed = definition.has_started = definition.is_native = true;
    definition.is_held = channel.overwrite;
    definition.profile_rate = request.profile_rate;
    if (request.profile_rate != 0) session::require_profile_clock(clock);
    // A small buffer is asked for the program's events, and the sampler writes in bursts.
    definition.add_profile_channels(std::max<uint64_t>(channel.buffer_size(), 1U << 20U));
    return definition;
}

std::map<std::string, std::string> environment_for(const session::PassingSession& session,
                                                   const std::optional<RecordingTrigger>& trigger) {
    const control::SearchPath libraries = control::library_search_path();
    const std::string outer = os::environment("FURROW_SESSION");
    const control::SearchPath modules = control::python_search_path();
    return {{libraries.variable, libraries.value},
            {modules.variable, modules.value},
            {"FURROW_SESSION", session.folder().path().string() +
                                   (trigger ? ":" + trigger->folder().string() : "") +
                                   (outer.empty() ? "" : ":" + outer)}};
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

void collect(collector::Collector& collector, std::optional<RecordingTrigger>& trigger,
             std::optional<sampler::Sampler>& sampler) {
    if (!trigger || !trigger->has_fired()) return collector.collect();
    if (sampler) sampler->flush();
    collector.hold(false);
    collector.collect(true);
    collector.hold(true);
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

Recording record(const RecordingRequest& request) {
    os::Launch launch{os::find_program(request.command.front()), request.command};
    launch.blocked_signals = block_supervised_signals();
    const std::string name = launch.program.filename();
    session::OutputFolder output = request.output ? session::OutputFolder::claim(*request.output)
                                                  : session::OutputFolder::claim_dated(name);

    const os::Directory run_directory = session::open_run_directory();
    session::TraceSettings trace = session::TraceSettings::for_new_session(name, request.format);
    const session::Definition definition = definition_for(
        request, run_directory, control::choose_clock(request.use_counter, run_directory, trace));
    // The user has named the folder just now, with whatever links lead to it.
    const session::Settings settings{.trace = std::move(trace),
                                     .output = std::filesystem::canonical(output.path())};
    const session::PassingSession session = create_private_session(run_directory, settings, definition);
    session::prepare_own_buffers(session.folder());
    collector::Collector collector(session.folder().path(), settings.trace, settings.output);
    std::optional<RecordingTrigger> trigger;
    if (!request.triggers.empty()) trigger.emplace(session.folder(), request.triggers);
    launch.environment = environment_for(session, trigger);
    if (request.memory_sampling != 0)
        launch.environment["FURROW_MEMORY_SAMPLING"] = std::to_string(request.memory_sampling);
    const std::string obstacle = preload(with_runtimes_needs(request.helpers), launch, run_directory);

    collector.hold(definition.is_held);
    collector.start_recording();
    std::optional<sampler::Sampler> sampler;
    if (request.profile_rate != 0)
        arrange_profile(sampler.emplace(session.folder(), definition, false), request, launch);
    JavaAgents agents(run_directory);
    // An agent that finds no server tries again only after three seconds.
    if (name == "java") agents.serve();
    const SupervisedCommand command(launch, [&collector] { collector.wake(); });
    output.keep();
    FURROW_STEP("record.command_started");

    Recording recording{.output = output.path(),
                        .run_directory = run_directory.path(),
                        .definition = definition,
                        .report = {}};
    std::string failure;
    try {
        collector.collect(true);
        session::remember_latest(output.path());
        if (trigger) trigger->start([&collector] { collector.wake(); });
        collector.run([&, orphans = Orphans()]() mutable -> std::optional<uint64_t> {
            collect(collector, trigger, sampler);
            if (collector.has_java_events()) agents.serve();
            if (command.has_ended() && !orphans.are_followed(collector, command, request))
                return std::nullopt;
            // The command's end wakes the collector.
            if (!command.has_ended()) collector.allow_dozing();
            return recording_flush_interval;
        });
        recording.left_programs = command.has_descendants() && collector.has_programs();
        if (sampler) {
            sampler->flush();
            recording.warnings = sampler->warnings();
            sampler.reset();
        }
        collector.hold(false);
        collector.finish();
        if (trigger) recording.trigger_matches = trigger->finish(recording.warnings);
        agents.finish(collector.has_java_events(), recording.warnings);
    } catch (const std::exception& error) {
        // The command goes on without a trace, and without waiting for us.
        failure = error.what();
        collector.give_up();
        while (!command.has_ended()) os::sleep_for(20 * os::millisecond);
    }
    recording.wait_status = command.wait_status();
    recording.has_got_sigint = command.has_got_sigint();
    recording.report = collector.report();
    if (!failure.empty()) recording.report.failures.insert(failure);
    if (!obstacle.empty()) {
        recording.warnings.push_back(obstacle);
    } else if (recording.report.total().lost() == 0 && request.channel.rules[0].filter.empty()) {
        std::ranges::move(advise(request.helpers, recording.output), std::back_inserter(recording.warnings));
    }
    return recording;
}

}  // namespace furrow::record
