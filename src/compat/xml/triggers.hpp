#pragma once

#include "compat/xml/reader.hpp"
#include "compat/xml/writer.hpp"
#include "triggers/model/trigger.hpp"

// Triggers, as the machine interface has them, and the saved sessions of LTTng 2.16.
namespace furrow::xml {

/// Indexed by triggers::Condition::Kind and triggers::Action::Kind.
inline const std::vector<std::string> condition_tags{
    "condition_event_rule_matches",       "condition_buffer_usage_high",
    "condition_buffer_usage_low",         "condition_session_consumed_size",
    "condition_session_rotation_ongoing", "condition_session_rotation_completed"};
inline const std::vector<std::string> action_tags{"action_notify",           "action_start_session",
                                                  "action_stop_session",     "action_rotate_session",
                                                  "action_snapshot_session", "action_increment_map_value"};
std::string rule_tag(session::Domain domain);

/// Adds the machine interface's <trigger>; with `counts`, also its errors.
void add_trigger(Element parent, const triggers::Trigger& trigger,
                 const triggers::TriggerCounts* counts = nullptr);
void add_saved_trigger(Element parent, const triggers::Trigger& trigger);

/// Throws an Error that names the line.
triggers::Trigger read_saved_trigger(const Node& trigger);

}  // namespace furrow::xml
