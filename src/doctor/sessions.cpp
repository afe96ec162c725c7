#include <fmt/core.h>

#include <algorithm>

#include "control/control.hpp"
#include "doctor/checks.hpp"
#include "session/files/run_directory.hpp"
#include "session/files/version_conflicts.hpp"
#include "session/files/versions.hpp"
#include "text/quantity.hpp"

namespace furrow::doctor {
namespace {

/// What in its own settings keeps a session's trace empty.
std::optional<Check> find_obstacle(const std::string& topic, const control::Control& control) {
    const session::Definition& definition = control.definition();
    const std::string& name = control.entry().name;
    const auto selects = [](const session::Channel& channel) {
        return channel.enabled && std::ranges::any_of(channel.rules, &session::Rule::enabled);
    };
    if (std::ranges::none_of(definition.channels, selects))
        return Check{topic, Check::problem, "no enabled channel has an enabled rule",
                     "furrow enable-event -s " + name + " --all"};
    const auto allows_none = [](const session::Tracker& each) {
        return !each.allows_all && each.allowed.empty();
    };
    if (std::ranges::any_of(definition.trackers, allows_none))
        return Check{topic, Check::problem, "a tracker allows no process",
                     "furrow list " + name + " shows which"};
    if (!control.is_recording())
        return Check{topic, definition.has_started ? Check::warning : Check::problem,
                     definition.has_started ? "stopped" : "never started", "furrow start " + name};
    return std::nullopt;
}

void check_session(Checks& checks, const std::string& topic, control::Control control) {
    const control::Reply report = control.report();
    uint64_t kept = 0;
    for (const collector::Tally& tally : report.tallies) kept += tally.kept;
    const session::Settings& settings = control.settings();
    const bool is_tracking =
        !std::ranges::all_of(control.definition().trackers, &session::Tracker::allows_all);
    const std::string whom = is_tracking ? " the processes that 'track' has chosen" : "";
    if (const auto obstacle = find_obstacle(topic, control)) {
        checks.push_back(*obstacle);
    } else if (settings.takes_snapshots) {
        checks.push_back(
            {topic, Check::ok, "recording" + whom + " into memory, for 'furrow snapshot record'"});
    } else if (settings.output.empty()) {
        checks.push_back({topic, Check::warning, "it has no output, so it writes no trace"});
    } else if (kept == 0) {
        // The warnings that follow give the cause.
        const bool has_cause = !report.diagnostics.warnings.empty();
        checks.push_back(
            {topic, has_cause ? Check::problem : Check::warning,
             "recording" + whom + ", but it has no event yet",
             has_cause ? ""
                       : "programs have events for its rules, but none has come that passes the filters"});
    } else {
        checks.push_back(
            {topic, Check::ok,
             fmt::format("recording{}; {} in {}", whom, text::count_of(kept, "event"), settings.output)});
    }
    for (const std::string& warning : report.diagnostics.warnings)
        checks.push_back({topic, Check::warning, warning});
    for (const std::string& loss : report.diagnostics.losses) checks.push_back({topic, Check::warning, loss});
    for (const std::string& failure : report.diagnostics.failures)
        checks.push_back({topic, Check::problem, failure});
}

}  // namespace

void check_sessions(Checks& checks) {
    const std::vector<session::SessionEntry> entries = session::list_sessions();
    if (entries.empty()) checks.push_back({"sessions", Check::ok, "none; 'furrow record' needs none"});
    for (const session::SessionEntry& entry : entries) {
        const std::string topic = "session " + entry.name;
        try {
            check_session(checks, topic, control::Control(entry));
        } catch (const session::VersionError&) {
            // It is among the conflicts.
        } catch (const Error& error) {
            checks.push_back({topic, Check::problem, error.what()});
        }
    }
    for (const std::string& conflict : session::version_conflicts(session::open_run_directory())) {
        std::erase_if(checks, [&](const Check& check) { return check.finding == conflict; });
        checks.push_back({"versions", Check::problem, conflict});
    }
}

}  // namespace furrow::doctor
