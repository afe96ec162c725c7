#include "record/recorder.hpp"

#include "control/clock.hpp"
#include "os/clock.hpp"
#include "os/host.hpp"
#include "session/files/latest.hpp"
#include "session/files/run_directory.hpp"
#include "session/model/implied_rules.hpp"

namespace furrow::record {
namespace {

/// Events are on disk this soon, however few there are.
constexpr uint64_t recording_flush_interval = 250 * os::millisecond;

constexpr const char* running_calls_channel = "furrow_running_calls";
constexpr const char* running_call_event = "furrow_calls:running";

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

/// Readers take a call that was seen running for one that never ended, unless its thread has written it
/// since. So the trace must have all late entries, with their threads.
bool can_tell_running_calls(const session::Definition& definition) {
    constexpr int32_t level_of_calls = 12;
    const session::Channel& channel = definition.channels[0];
    const auto has_context = [&](const std::string& name) {
        return std::ranges::count(channel.contexts, name) != 0;
    };
    return std::ranges::all_of(session::default_contexts, has_context) &&
           std::ranges::any_of(session::rules_in_effect(channel, definition), [](const session::Rule& rule) {
               return rule.enabled && rule.filter.empty() && rule.matches_level(level_of_calls) &&
                      rule.matches_name("furrow_calls:late_entry") && rule.matches_name(running_call_event);
           });
}

session::Definition definition_for(const RecordingRequest& request, const os::Directory& run_directory,
                                   shm::Clock clock, pid_t only_process) {
    session::Definition definition = session::Definition::for_this_machine(clock);
    session::Channel& channel = definition.channels.emplace_back(request.channel);
    channel.subbuffer_count = 4;
    channel.subbuffer_size =
        request.buffer_size.value_or(session::default_buffer_size(run_directory.path())) /
        channel.subbuffer_count;
    channel.sealed = definition.has_started = definition.is_native = true;
    definition.is_held = channel.overwrite;
    if (only_process != 0)
        definition.trackers[static_cast<size_t>(shm::Attribute::process)] = {
            false, {{static_cast<uint32_t>(only_process), std::to_string(only_process)}}};
    definition.profile_rate = request.profile_rate;
    if (request.profile_rate != 0) session::require_profile_clock(clock);
    // A small buffer is asked for the program's events, and the sampler writes in bursts.
    definition.add_profile_channels(std::max<uint64_t>(channel.buffer_size(), 1U << 20U));
    // The rule only has the collector declare the event.
    if (request.hooks.min_duration != 0 && can_tell_running_calls(definition))
        definition.channels.push_back({.name = running_calls_channel,
                                       .subbuffer_size = 1U << 18U,
                                       .subbuffer_count = 4,
                                       .contexts = session::default_contexts,
                                       .rules = {{.pattern = running_call_event, .enabled = false}},
                                       .sealed = true});
    return definition;
}

std::filesystem::path with_own_buffers(const os::Directory& session) {
    session::prepare_own_buffers(session);
    return session.path();
}

}  // namespace

Recorder::Recorder(const RecordingRequest& request, const std::string& name, pid_t only_process)
    : request_(request),
      output_(request.output ? session::OutputFolder::claim(*request.output)
                             : session::OutputFolder::claim_dated(name)),
      run_directory_(session::open_run_directory()),
      // The user has named the folder just now, with whatever links lead to it.
      settings_{.trace = session::TraceSettings::for_new_session(name, request.format),
                .output = std::filesystem::canonical(output_.path())},
      definition_(definition_for(request, run_directory_,
                                 control::choose_clock(request.use_counter, run_directory_, settings_.trace),
                                 only_process)),
      session_(create_private_session(run_directory_, settings_, definition_)),
      collector_(with_own_buffers(folder()), settings_.trace, settings_.output) {
    if (!request.triggers.empty()) trigger_.emplace(folder(), request.triggers);
    collector_.hold(definition_.is_held);
    collector_.start_recording();
    if (request.profile_rate != 0) sampler_.emplace(folder(), definition_, false);
}

std::string Recorder::sessions() const {
    return folder().path().string() + (trigger_ ? ":" + trigger_->folder().string() : "");
}

std::optional<uint32_t> Recorder::channel_for_running_calls() const {
    const session::Channel* channel = definition_.find_channel(running_calls_channel);
    if (channel == nullptr) return std::nullopt;
    return static_cast<uint32_t>(channel - definition_.channels.data());
}

void Recorder::keep_output() { output_.keep(); }

void Recorder::collect() {
    if (!trigger_ || !trigger_->has_fired()) return collector_.collect();
    if (sampler_) sampler_->flush();
    collector_.hold(false);
    collector_.collect(true);
    collector_.hold(true);
}

// The programs go on without a trace, and without waiting for us.
void Recorder::give_up(const std::exception& error) {
    failure_ = error.what();
    collector_.give_up();
}

bool Recorder::run(const std::function<bool()>& is_over) {
    try {
        collector_.collect(true);
        session::remember_latest(output_.path());
        if (trigger_) trigger_->start([this] { collector_.wake(); });
        collector_.run([&]() -> std::optional<uint64_t> {
            collect();
            return is_over() ? std::nullopt : std::optional(recording_flush_interval);
        });
    } catch (const std::exception& error) {
        give_up(error);
    }
    return failure_.empty();
}

Recording Recorder::finish(std::vector<std::string> warnings, bool wants_advice) {
    Recording recording{.output = output_.path(),
                        .run_directory = run_directory_.path(),
                        .warnings = std::move(warnings),
                        .definition = definition_,
                        .report = {}};
    try {
        if (sampler_ && failure_.empty()) {
            sampler_->flush();
            std::ranges::move(sampler_->warnings(), std::back_inserter(recording.warnings));
            sampler_.reset();
        }
        if (failure_.empty()) {
            collector_.hold(false);
            collector_.finish();
            if (trigger_) recording.trigger_matches = trigger_->finish(recording.warnings);
        }
    } catch (const std::exception& error) {
        give_up(error);
    }
    recording.report = collector_.report();
    if (!failure_.empty()) recording.report.failures.insert(failure_);
    if (wants_advice && recording.report.total().lost() == 0 && request_.channel.rules[0].filter.empty())
        std::ranges::move(advise(request_.helpers, recording.output), std::back_inserter(recording.warnings));
    return recording;
}

}  // namespace furrow::record
