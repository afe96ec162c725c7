#include "compat/xml/triggers.hpp"

#include <fmt/core.h>

#include "compat/xml/machine_interface.hpp"
#include "filter/syntax.hpp"

namespace furrow::xml {
namespace {

using triggers::Action;

void add_rule(Element parent, const session::Rule& rule) {
    const Element element = parent.add(rule_tag(rule.domain()).c_str());
    element.set("name_pattern", rule.name());
    const std::string& filter = rule.typed_filter();
    if (!filter.empty()) element.set("filter_expression", filter);
    if (rule.level_test() != session::LevelTest::any) {
        element.add("log_level_rule")
            .add(rule.level_test() == session::LevelTest::exactly ? "log_level_rule_exactly"
                                                                  : "log_level_rule_at_least_as_severe_as")
            .set("level", rule.level());
    }
    if (rule.exclusions.empty()) return;
    const Element exclusions = element.add("name_pattern_exclusions");
    for (const std::string& exclusion : rule.exclusions) exclusions.set("name_pattern_exclusion", exclusion);
}

void add_capture(Element parent, const std::string& text) {
    const filter::FieldPath path = filter::parse(text).field;
    std::string name = path.name;
    Element expression = parent.add("event_expr");
    for (auto part = path.parts.rbegin(); part != path.parts.rend(); ++part) {
        if (part->member.empty()) {
            expression =
                expression.add("event_expr_array_field_element").set("index", part->index).add("event_expr");
        } else {
            name.insert(path.name.size(), "." + part->member);
        }
    }
    if (path.scope == filter::Scope::application) {
        expression.add("event_expr_app_specific_context_field")
            .set("provider_name", name.substr(0, name.find(':')))
            .set("type_name", name.substr(name.find(':') + 1));
    } else {
        expression
            .add(path.scope == filter::Scope::payload ? "event_expr_payload_field"
                                                      : "event_expr_channel_context_field")
            .set("name", name);
    }
}

void add_action(Element parent, const Action& action) {
    const Element element = parent.add(action_tags.at(static_cast<size_t>(action.kind)).c_str());
    if (!action.session.empty()) element.set("session_name", action.session);
    if (action.kind == Action::Kind::increment) {
        element.set("channel_type", "user")
            .set("channel_name", action.channel)
            .set("key_template", action.key);
        return;
    }
    const session::SnapshotOutput& wanted = action.snapshot;
    if (!wanted.name.empty() || !wanted.folder.empty() || wanted.max_bytes != 0) {
        const Element output = element.add("output");
        if (!wanted.name.empty()) output.set("name", wanted.name);
        if (!wanted.folder.empty()) describe_destination(output, wanted.folder);
        if (wanted.max_bytes != 0) output.set("max_size", wanted.max_bytes);
    }
    element.add("rate_policy")
        .add(action.rate.is_once ? "rate_policy_once_after_n" : "rate_policy_every_n")
        .set(action.rate.is_once ? "threshold" : "interval", action.rate.count);
}

void add_errors(Element parent, const char* name, const char* description, uint64_t count) {
    parent.add("error_query_results")
        .add("error_query_result")
        .set("name", name)
        .set("description", description)
        .add("error_query_result_counter")
        .set("value", count);
}

void add_condition(Element parent, const triggers::Condition& condition) {
    const Element element = parent.add(condition_tags.at(static_cast<size_t>(condition.kind)).c_str());
    if (condition.is_on_events()) {
        add_rule(element.add("event_rule"), condition.rule);
        const Element captures = element.add("capture_descriptors");
        for (const std::string& capture : condition.captures) add_capture(captures, capture);
        return;
    }
    element.set("session_name", condition.session);
    if (condition.is_on_usage())
        element.set("channel_name", condition.channel)
            .set("domain", session::facts_of(condition.domain).xml_name);
    if (condition.has_ratio()) {
        element.set("threshold_ratio", fmt::format("{}", condition.ratio));
    } else if (!condition.is_on_rotation()) {
        element.set("threshold_bytes", condition.threshold);
    }
}

void add_parts(Element element, const triggers::Trigger& trigger, const triggers::TriggerCounts* counts) {
    const Element condition = element.add("condition");
    add_condition(condition, trigger.condition);
    const Element actions = trigger.has_list ? element.add("action").add("action_list") : element;
    for (size_t place = 0; place < trigger.actions.size(); ++place) {
        const Element action = actions.add("action");
        add_action(action, trigger.actions[place]);
        if (counts == nullptr) continue;
        add_errors(action, "total execution failures", "Times that the action failed or was skipped",
                   counts->actions[place].failed + counts->actions[place].skipped);
    }
    if (counts == nullptr) return;
    if (trigger.condition.is_on_events()) {
        add_errors(condition, "discarded tracer messages", "Matches that were not counted", 0);
    } else {
        condition.add("error_query_results");
    }
    element.add("error_query_results");
}

}  // namespace

std::string rule_tag(session::Domain domain) {
    return fmt::format("event_rule_{}_{}", session::facts_of(domain).name,
                       domain == session::Domain::user ? "tracepoint" : "logging");
}

void add_trigger(Element parent, const triggers::Trigger& trigger, const triggers::TriggerCounts* counts) {
    add_parts(parent.add("trigger").set("name", trigger.name).set("owner_uid", geteuid()), trigger, counts);
}

void add_saved_trigger(Element parent, const triggers::Trigger& trigger) {
    const auto require_exact = [&](const std::string& text) {
        if (representable(text) != text)
            throw Error("the trigger " + trigger.name + " has bytes that XML cannot hold");
    };
    require_exact(trigger.condition.rule.name() + trigger.condition.rule.filter);
    for (const Action& action : trigger.actions) require_exact(action.snapshot.folder + action.key);
    add_parts(parent.add("trigger").set("name", trigger.name), trigger, nullptr);
}

}  // namespace furrow::xml
