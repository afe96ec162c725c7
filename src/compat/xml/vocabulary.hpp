#pragma once

#include "compat/xml/writer.hpp"
#include "session/model/definition.hpp"

// How LTTng names what a session holds, where saved sessions and the machine interface agree.
namespace furrow::xml {

/// Indexed by session::LevelTest.
inline constexpr const char* level_test_names[] = {"ALL", "RANGE", "SINGLE"};
/// Indexed by shm::Attribute.
inline constexpr const char* attribute_names[] = {"vpid", "vuid", "vgid"};

/// Indexed by MapChannel::ValueType, and by the flags of a map channel that have the same names.
inline constexpr const char* value_type_names[] = {"SIGNED_INT_32", "SIGNED_INT_64", "SIGNED_INT_MAX"};
inline constexpr const char* counts_each_rule_names[] = {"PER_EVENT", "PER_RULE_MATCH"};
inline constexpr const char* drops_ended_processes_names[] = {"SUM_INTO_SHARED", "DROP"};

/// "per-cpu" gives "PER_CPU".
std::string as_constant(std::string word);

inline const char* name_of(session::LevelTest test) { return level_test_names[static_cast<size_t>(test)]; }
inline const char* name_of(shm::Scheme scheme) {
    return scheme == shm::Scheme::per_user ? "PER_UID" : "PER_PID";
}

/// Fills a <context> with its <type>, <perf> or <app>.
void describe_context(Element context, const std::string& name);
/// The name that a user would type for what perf_event_open() takes. Throws a UsageError if there is none.
std::string counter_name(uint32_t type, uint64_t config, const std::string& field_name);

/// Adds the elements that describe a channel's buffers and timers.
void describe_attributes(Element parent, const session::Channel& channel, uint64_t live_timer);
/// Adds a <map_channel> of LTTng 2.16.
void add_map_channel(Element parent, const session::MapChannel& map);
/// Adds <periodic> and <size_threshold>, as far as the schedule has them.
void describe_schedule(Element parent, session::RotationSchedule schedule);
/// Adds the attribute's tracker, and returns its <process_attr_values>.
Element add_tracker(Element trackers, shm::Attribute attribute);
/// Adds <id> for a number, and <name> for that of a user or group.
void describe_tracked(Element parent, const std::string& value);

}  // namespace furrow::xml
