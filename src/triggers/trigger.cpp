#include "triggers/trigger.hpp"

#include "session/model/stored.hpp"

namespace furrow::triggers {

FURROW_STORED(RatePolicy, count, is_once)
FURROW_STORED(Action, kind, rate, session, snapshot)
FURROW_STORED(Condition, kind, rule, captures)
FURROW_STORED(ActionCounts, done, failed, skipped, last_failure)
FURROW_STORED(TriggerCounts, matches, notifications, actions, warnings)
FURROW_STORED(Capture, name, form, value)
FURROW_STORED(Notification, serial, time, event, captures)

// The condition's members are stored beside the trigger's own.
void to_json(nlohmann::json& stored, const Trigger& trigger) {
    stored = trigger.condition;
    stored["name"] = trigger.name;
    stored["actions"] = trigger.actions;
}

void from_json(const nlohmann::json& stored, Trigger& trigger) {
    trigger = {stored.value("name", ""), stored.get<Condition>(), stored.value("actions", trigger.actions)};
}

}  // namespace furrow::triggers

FURROW_CODED(furrow::triggers::Notification);
FURROW_CODED(furrow::triggers::Trigger);
FURROW_CODED(furrow::triggers::TriggerCounts);
