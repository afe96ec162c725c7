#include "triggers/trigger.hpp"

#include "session/model/stored.hpp"

namespace furrow::triggers {

FURROW_STORED(RatePolicy, count, is_once)
FURROW_STORED(Action, kind, rate, session, snapshot)
FURROW_STORED(Trigger, name, rule, captures, actions)
FURROW_STORED(ActionCounts, done, failed, skipped, last_failure)
FURROW_STORED(TriggerCounts, matches, notifications, actions, warnings)
FURROW_STORED(Capture, name, form, value)
FURROW_STORED(Notification, serial, time, event, captures)

}  // namespace furrow::triggers

FURROW_CODED(furrow::triggers::Notification);
FURROW_CODED(furrow::triggers::Trigger);
FURROW_CODED(furrow::triggers::TriggerCounts);
