#include <fmt/core.h>

#include <algorithm>

#include "doctor/checks.hpp"
#include "os/error.hpp"
#include "session/files/store.hpp"
#include "text/quantity.hpp"
#include "triggers/store.hpp"

namespace furrow::doctor {
namespace {

void check_trigger(Checks& checks, const std::string& topic, const os::Directory& folder) {
    const triggers::Trigger trigger = triggers::read_trigger(folder);
    const triggers::TriggerCounts counts = triggers::read_counts(folder);
    const std::vector<session::SessionEntry> sessions = session::list_sessions();
    const size_t former = checks.size();
    for (const std::string& warning : counts.warnings) checks.push_back({topic, Check::warning, warning});
    for (const triggers::Action& action : trigger.actions) {
        if (!action.session.empty() &&
            std::ranges::count(sessions, action.session, &session::SessionEntry::name) == 0)
            checks.push_back({topic, Check::problem,
                              "it acts on the session " + action.session + ", which does not exist"});
    }
    for (const triggers::ActionCounts& action : counts.actions) {
        if (action.failed != 0)
            checks.push_back({topic, action.done == 0 ? Check::problem : Check::warning,
                              fmt::format("an action has failed {}; the last: {}",
                                          text::count_of(action.failed, "time"), action.last_failure)});
    }
    if (checks.size() == former)
        checks.push_back({topic, Check::ok,
                          !trigger.needs_watcher() ? "it counts; 'show-maps' has the counts"
                          : trigger.condition.is_on_events()
                              ? "it has matched " + text::count_of(counts.matches, "event")
                              : "it has fired " + text::count_of(counts.matches, "time")});
}

}  // namespace

void check_triggers(Checks& checks) {
    for (const std::string& failure : triggers::revive_watchers())
        checks.push_back({"triggers", Check::problem, failure});
    for (const std::string& name : triggers::trigger_names()) {
        try {
            check_trigger(checks, "trigger " + name, triggers::open_trigger(name));
        } catch (const Error& error) {
            checks.push_back({"trigger " + name, Check::problem, error.what()});
        }
    }
}

}  // namespace furrow::doctor
