#pragma once

#include <algorithm>
#include <utility>

#include "session/model/definition.hpp"
#include "session/model/settings.hpp"

// A trigger is a session that users do not see. Its collector, the watcher, finds out when the condition
// holds, and carries out the actions. The numbers of the enumerations here are stored.
namespace furrow::triggers {

struct RatePolicy {
    /// The action runs at every `count`th match, or with `is_once` only at match number `count`.
    uint64_t count = 1;
    bool is_once = false;

    bool acts_at(uint64_t match) const { return is_once ? match == count : match % count == 0; }
    bool operator==(const RatePolicy&) const = default;
};

struct Action {
    enum class Kind { notify, start, stop, rotate, snapshot, increment };
    /// The names that users type, indexed by Kind.
    static constexpr std::array names{"notify",         "start-session",    "stop-session",
                                      "rotate-session", "snapshot-session", "incr-map-value"};

    Kind kind = Kind::notify;
    RatePolicy rate = {};
    std::string session = {};
    /// Members that are left empty come from the session's snapshot output.
    session::SnapshotOutput snapshot = {};
    /// The map channel of an increment, and its key as in shm::CountConfig.
    std::string channel = {};
    std::string key = {};

    bool operator==(const Action&) const = default;
};

struct Condition {
    enum class Kind {
        event_rule_matches,
        usage_high,
        usage_low,
        consumed_size,
        rotation_starts,
        rotation_finishes
    };
    /// The names that users type, indexed by Kind.
    static constexpr std::array names{"event-rule-matches",      "channel-buffer-usage-ge",
                                      "channel-buffer-usage-le", "session-consumed-size-ge",
                                      "session-rotation-starts", "session-rotation-finishes"};

    Kind kind = Kind::event_rule_matches;
    session::Rule rule = {};
    /// The fields that notifications carry, written as in a filter.
    std::vector<std::string> captures = {};

    // The rest is for the conditions on a session.
    std::string session = {};
    std::string channel = {};
    session::Domain domain = session::Domain::user;
    /// In bytes, unless `ratio` is from 0 to 1.
    uint64_t threshold = 0;
    double ratio = -1;

    bool is_on_events() const { return kind == Kind::event_rule_matches; }
    bool is_on_usage() const { return kind == Kind::usage_high || kind == Kind::usage_low; }
    bool is_on_rotation() const { return kind >= Kind::rotation_starts; }
    bool has_ratio() const { return ratio >= 0; }
    const char* name() const { return names.at(static_cast<size_t>(kind)); }
    bool operator==(const Condition&) const = default;
};

struct Trigger {
    /// That of an anonymous trigger starts with a dot, which no other's can.
    std::string name;
    Condition condition = {};
    std::vector<Action> actions = {};
    /// False if liblttng-ctl was given one action, and no list of them.
    bool has_list = true;

    bool is_anonymous() const { return name.starts_with('.'); }
    bool notifies() const { return std::ranges::count(actions, Action::Kind::notify, &Action::kind) != 0; }
    /// Programs count the matches of an event rule themselves.
    bool needs_watcher() const {
        return !condition.is_on_events() ||
               std::cmp_not_equal(std::ranges::count(actions, Action::Kind::increment, &Action::kind),
                                  actions.size());
    }
    /// Whatever their names.
    bool does_the_same(const Trigger& other) const {
        return condition == other.condition && actions == other.actions;
    }
};

/// Throws a UsageError unless the trigger can work.
void check(const Trigger& trigger);

/// The key of an increment whose template has no placeholder.
std::string plain_key(std::string_view key);

struct ActionCounts {
    uint64_t done = 0;
    uint64_t failed = 0;
    /// Actions that were left out because matches came faster than they could be handled.
    uint64_t skipped = 0;
    std::string last_failure = {};
};

struct Capture {
    enum class Form { absent, number, text, numbers };
    /// Of the numbers, in the order of LTTng's lttng_event_field_value_type.
    enum class Type { unsigned_integer, signed_integer, unsigned_label, signed_label, real };

    std::string name;
    Form form = Form::absent;
    /// Numbers have ", " between them.
    std::string value = {};
    Type type = Type::unsigned_integer;
};

/// For a condition on a session, `event` is the condition's name, and the captures are these:
///     buffer usage:   usage, capacity
///     consumed size:  consumed_size
///     rotation:       id, and once it has finished, archive
struct Notification {
    /// Counts a trigger's notifications from 1.
    uint64_t serial = 0;
    /// Nanoseconds from the epoch.
    int64_t time = 0;
    std::string event = {};
    std::vector<Capture> captures = {};
};

/// One message to a subscriber.
struct Delivery {
    Trigger trigger;
    std::vector<Notification> notifications = {};
};

struct TriggerCounts {
    uint64_t matches = 0;
    uint64_t notifications = 0;
    /// Indexed like Trigger::actions.
    std::vector<ActionCounts> actions = {};
    /// Why nothing has matched, as far as the programs' events show it.
    std::vector<std::string> warnings = {};
    /// The latest sample, for as long as a condition on a threshold holds; otherwise its `event` is empty.
    Notification holding = {};
};

}  // namespace furrow::triggers
