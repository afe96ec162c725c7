#include "compat/ctl/trigger_server.hpp"

#include "os/error.hpp"
#include "triggers/store.hpp"
#include "triggers/subscribers.hpp"

namespace furrow::ctl {
namespace {

std::string registered_name(const triggers::Trigger& wanted) {
    for (const triggers::Trigger& each : triggers::all_triggers()) {
        if ((wanted.is_anonymous() ? each.is_anonymous() : each.name == wanted.name) &&
            each.does_the_same(wanted))
            return each.name;
    }
    throw Error("no such trigger is registered", ErrorCode::no_such_trigger);
}

}  // namespace

std::string register_trigger(triggers::Trigger trigger) {
    return triggers::add_trigger(std::move(trigger)).name;
}

void unregister_trigger(const triggers::Trigger& trigger) {
    triggers::remove_trigger(registered_name(trigger));
}

triggers::TriggerCounts count_errors(const triggers::Trigger& trigger) {
    triggers::TriggerCounts counts = triggers::read_counts(triggers::open_trigger(registered_name(trigger)));
    counts.actions.resize(trigger.actions.size());
    return counts;
}

bool change_subscription(const std::string& subscriber, const triggers::Condition& condition, bool adds) {
    if (adds) triggers::revive_watchers();
    return (adds ? triggers::subscribe : triggers::unsubscribe)(subscriber, condition);
}

}  // namespace furrow::ctl
