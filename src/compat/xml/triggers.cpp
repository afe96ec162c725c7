#include "compat/xml/triggers.hpp"

#include "compat/xml/machine_interface.hpp"
#include "filter/syntax.hpp"

namespace furrow::xml {
namespace {

using triggers::Action;

void add_rule(Element parent, const session::Rule& rule) {
    const Element element =
        parent.add(rule.is_python() ? "event_rule_python_logging" : "event_rule_user_tracepoint");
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
    constexpr const char* tags[] = {"action_notify", "action_start_session", "action_stop_session",
                                    "action_rotate_session", "action_snapshot_session"};
    const Element element = parent.add(tags[static_cast<size_t>(action.kind)]);
    if (!action.session.empty()) element.set("session_name", action.session);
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

}  // namespace

void add_trigger(Element parent, const triggers::Trigger& trigger, const triggers::TriggerCounts* counts) {
    const Element element = parent.add("trigger").set("name", trigger.name).set("owner_uid", geteuid());
    const Element condition = element.add("condition");
    const Element matches = condition.add("condition_event_rule_matches");
    add_rule(matches.add("event_rule"), trigger.condition.rule);
    const Element captures = matches.add("capture_descriptors");
    for (const std::string& capture : trigger.condition.captures) add_capture(captures, capture);
    const Element actions = element.add("action").add("action_list");
    for (size_t place = 0; place < trigger.actions.size(); ++place) {
        const Element action = actions.add("action");
        add_action(action, trigger.actions[place]);
        if (counts == nullptr) continue;
        add_errors(action, "total execution failures", "Times that the action failed or was skipped",
                   counts->actions[place].failed + counts->actions[place].skipped);
    }
    if (counts == nullptr) return;
    add_errors(condition, "discarded tracer messages", "Matches that were not counted", 0);
    element.add("error_query_results");
}

}  // namespace furrow::xml
