#include "triggers/model/trigger.hpp"

#include "os/error.hpp"
#include "session/model/names.hpp"
#include "session/model/stored.hpp"
#include "text/printable.hpp"

namespace furrow::triggers {
namespace {

void check_key(const std::string& key, const Condition& condition) {
    const auto refuse = [&](const char* cause) {
        throw UsageError("the key " + text::in_quotes(key) + cause);
    };
    if (key.empty() || key.size() >= shm::map_key_size) refuse(" does not have from 1 to 255 bytes");
    for (std::string_view rest = key; rest.find_first_of("{}") != std::string_view::npos;) {
        rest.remove_prefix(rest.find_first_of("{}"));
        const bool is_brace = rest.starts_with("{{") || rest.starts_with("}}");
        if (!is_brace && !rest.starts_with("{event_name}") && !rest.starts_with("{provider_name}"))
            refuse(" has a brace that is not doubled, nor part of {event_name} or {provider_name}");
        if (!is_brace && (!condition.is_on_events() || condition.rule.is_for_loggers()))
            refuse(" has a placeholder, which only a condition on tracepoints can fill");
        rest.remove_prefix(is_brace ? 2 : rest.find('}') + 1);
    }
}

}  // namespace

void check(const Trigger& trigger) {
    const Condition& condition = trigger.condition;
    if (!condition.is_on_events()) session::check_name(condition.session, "a session");
    if (condition.is_on_usage()) session::check_name(condition.channel, "a channel");
    if (condition.ratio > 1) throw UsageError("a threshold's ratio is from 0 to 1");
    if (trigger.actions.empty()) throw UsageError("a trigger needs an action");
    for (const Action& action : trigger.actions) {
        if (action.kind != Action::Kind::notify) session::check_name(action.session, "a session");
        if (action.rate.count == 0) throw UsageError("the count of a rate policy cannot be 0");
        if (!action.snapshot.name.empty()) session::check_name(action.snapshot.name, "a snapshot");
        if (action.kind != Action::Kind::increment) continue;
        session::check_name(action.channel, "a map channel");
        check_key(action.key, condition);
    }
}

std::string plain_key(std::string_view key) {
    std::string plain;
    for (size_t at = 0; at < key.size(); at += key[at] == '{' || key[at] == '}' ? 2 : 1) plain += key[at];
    return plain;
}

FURROW_STORED(RatePolicy, count, is_once)
FURROW_STORED(Action, kind, rate, session, snapshot, channel, key)
FURROW_STORED(Condition, kind, rule, captures, session, channel, domain, threshold, ratio)
FURROW_STORED(ActionCounts, done, failed, skipped, last_failure)
FURROW_STORED(Capture, name, form, value, type)
FURROW_STORED(Notification, serial, time, event, captures)
FURROW_STORED(TriggerCounts, matches, notifications, actions, warnings, holding)

// The condition's members are stored beside the trigger's own.
void to_json(nlohmann::json& stored, const Trigger& trigger) {
    stored = trigger.condition;
    stored["name"] = trigger.name;
    stored["actions"] = trigger.actions;
    stored["has_list"] = trigger.has_list;
}

void from_json(const nlohmann::json& stored, Trigger& trigger) {
    trigger = {stored.value("name", ""), stored.get<Condition>(), stored.value("actions", trigger.actions),
               stored.value("has_list", true)};
}

FURROW_STORED(Delivery, trigger, notifications)

}  // namespace furrow::triggers

FURROW_CODED(furrow::triggers::Condition);
FURROW_CODED(furrow::triggers::Delivery);
FURROW_CODED(furrow::triggers::Notification);
FURROW_CODED(furrow::triggers::Trigger);
FURROW_CODED(furrow::triggers::TriggerCounts);
FURROW_CODED(std::vector<furrow::triggers::Condition>);
