#pragma once

#include <algorithm>

#include "session/model/definition.hpp"
#include "session/model/settings.hpp"

// A trigger is a session that users do not see, which records the events of its rule. Its collector, the
// watcher, counts them and carries out the actions.
namespace furrow::triggers {

struct RatePolicy {
    /// The action runs at every `count`th match, or with `is_once` only at match number `count`.
    uint64_t count = 1;
    bool is_once = false;

    bool acts_at(uint64_t match) const { return is_once ? match == count : match % count == 0; }
};

struct Action {
    enum class Kind { notify, start, stop, rotate, snapshot };
    /// The names that users type, indexed by Kind.
    static constexpr std::array names{"notify", "start-session", "stop-session", "rotate-session",
                                      "snapshot-session"};

    Kind kind = Kind::notify;
    RatePolicy rate = {};
    std::string session = {};
    /// Members that are left empty come from the session's snapshot output.
    session::SnapshotOutput snapshot = {};
};

struct Condition {
    enum class Kind { event_rule_matches };
    /// The names that users type, indexed by Kind.
    static constexpr std::array names{"event-rule-matches"};

    Kind kind = Kind::event_rule_matches;
    session::Rule rule = {};
    /// The fields that notifications carry, written as in a filter.
    std::vector<std::string> captures = {};
};

struct Trigger {
    std::string name;
    Condition condition = {};
    std::vector<Action> actions = {};

    bool notifies() const {
        return std::ranges::find(actions, Action::Kind::notify, &Action::kind) != actions.end();
    }
};

struct ActionCounts {
    uint64_t done = 0;
    uint64_t failed = 0;
    /// Actions that were left out because matches came faster than they could be handled.
    uint64_t skipped = 0;
    std::string last_failure = {};
};

struct TriggerCounts {
    uint64_t matches = 0;
    uint64_t notifications = 0;
    /// Indexed like Trigger::actions.
    std::vector<ActionCounts> actions = {};
    /// Why nothing has matched, as far as the programs' events show it.
    std::vector<std::string> warnings = {};
};

struct Capture {
    enum class Form { absent, number, text, numbers };

    std::string name;
    Form form = Form::absent;
    /// Numbers have ", " between them.
    std::string value = {};
};

struct Notification {
    /// Counts a trigger's notifications from 1.
    uint64_t serial = 0;
    /// Nanoseconds from the epoch.
    int64_t time = 0;
    std::string event = {};
    std::vector<Capture> captures = {};
};

}  // namespace furrow::triggers
