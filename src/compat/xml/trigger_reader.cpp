#include <charconv>

#include "compat/xml/saved_session.hpp"
#include "compat/xml/triggers.hpp"
#include "session/model/logging.hpp"
#include "triggers/captures.hpp"

namespace furrow::xml {
namespace {

template <typename Kind>
Kind kind_of(const Node& node, const std::vector<std::string>& tags) {
    return static_cast<Kind>(std::ranges::find(tags, node.name()) - tags.begin());
}

std::string text_or_nothing(const Node& parent, const char* name) {
    const std::optional<Node> found = parent.find(name);
    return found ? found->text() : "";
}

session::Rule read_event_rule(const Node& parent) {
    std::vector<std::string> tags;
    for (const session::DomainFacts& facts : session::all_domains()) tags.push_back(rule_tag(facts.domain));
    const Node node = parent.one_of(tags);
    node.expect({"name_pattern", "filter_expression", "log_level_rule", "name_pattern_exclusions"});
    session::LoggerChoice wanted{.pattern = node["name_pattern"].text(),
                                 .filter = text_or_nothing(node, "filter_expression"),
                                 .domain = kind_of<session::Domain>(node, tags)};
    if (const std::optional<Node> levels = node.find("log_level_rule")) {
        const Node test = levels->one_of({"log_level_rule_exactly", "log_level_rule_at_least_as_severe_as"});
        wanted.test =
            test.name().ends_with("exactly") ? session::LevelTest::exactly : session::LevelTest::at_least;
        wanted.level = static_cast<int32_t>(test["level"].signed_number(INT32_MIN, INT32_MAX));
    }
    std::vector<std::string> exclusions;
    if (const std::optional<Node> list = node.find("name_pattern_exclusions")) {
        for (const Node& exclusion : list->items({"name_pattern_exclusion"}))
            exclusions.push_back(exclusion.text());
    }
    return node.blame([&] { return session::rule_for(wanted, exclusions); });
}

std::string read_capture(Node expression) {
    constexpr int deepest = 64;
    std::string indexes;
    for (int depth = 0; depth < deepest; ++depth) {
        const Node node =
            expression.one_of({"event_expr_payload_field", "event_expr_channel_context_field",
                               "event_expr_app_specific_context_field", "event_expr_array_field_element"});
        if (node.name() == "event_expr_payload_field") return node["name"].word() + indexes;
        if (node.name() == "event_expr_channel_context_field") return "$ctx." + node["name"].word() + indexes;
        if (node.name() != "event_expr_array_field_element")
            return "$app." + node["provider_name"].word() + ":" + node["type_name"].word() + indexes;
        indexes.insert(0, "[" + std::to_string(node["index"].number(UINT32_MAX)) + "]");
        expression = node["event_expr"];
    }
    expression.fail("a capture has at most 63 indexes");
}

triggers::Condition read_condition(const Node& node) {
    triggers::Condition condition{kind_of<triggers::Condition::Kind>(node, condition_tags)};
    if (condition.is_on_events()) {
        node.expect({"event_rule", "capture_descriptors"});
        condition.rule = read_event_rule(node["event_rule"]);
        const std::optional<Node> captures = node.find("capture_descriptors");
        for (const Node& capture : captures ? captures->items({"event_expr"}) : std::vector<Node>())
            capture.blame(
                [&] { triggers::CaptureDescriptor(condition.captures.emplace_back(read_capture(capture))); });
        return condition;
    }
    node.expect({"session_name", "channel_name", "domain", "threshold_bytes", "threshold_ratio"});
    condition.session = node["session_name"].text();
    if (condition.is_on_usage()) {
        std::vector<const char*> domains;
        for (const session::DomainFacts& facts : session::all_domains()) domains.push_back(facts.xml_name);
        condition.channel = node["channel_name"].text();
        condition.domain = static_cast<session::Domain>(node["domain"].choice(domains));
    }
    if (const std::optional<Node> ratio =
            condition.is_on_usage() ? node.find("threshold_ratio") : std::nullopt) {
        const std::string word = ratio->word();
        if (std::from_chars(word.data(), word.data() + word.size(), condition.ratio).ptr !=
                word.data() + word.size() ||
            !condition.has_ratio())
            ratio->fail("the ratio is no number from 0 to 1");
    } else if (!condition.is_on_rotation()) {
        condition.threshold = node["threshold_bytes"].number();
    }
    return condition;
}

triggers::Action read_action(const Node& node) {
    triggers::Action action{kind_of<triggers::Action::Kind>(node, action_tags)};
    node.expect({"session_name", "rate_policy", "output", "channel_type", "channel_name", "key_template"});
    if (action.kind != triggers::Action::Kind::notify) action.session = node["session_name"].text();
    if (action.kind == triggers::Action::Kind::increment) {
        if (node["channel_type"].word() != "user") node["channel_type"].fail("Furrow traces user space only");
        action.channel = node["channel_name"].text();
        action.key = node["key_template"].text();
    } else if (const std::optional<Node> policy = node.find("rate_policy")) {
        const Node rate = policy->one_of({"rate_policy_every_n", "rate_policy_once_after_n"});
        action.rate.is_once = rate.name() == "rate_policy_once_after_n";
        action.rate.count = rate[action.rate.is_once ? "threshold" : "interval"].number();
    }
    if (const std::optional<Node> output = node.find("output")) {
        output->expect({"name", "session_name", "max_size", "ctrl_url", "data_url"});
        const uint64_t size = output->find("max_size") ? (*output)["max_size"].number() : 0;
        action.snapshot = {0, text_or_nothing(*output, "name"), output->blame([&] {
                               return relay::output_of_url(text_or_nothing(*output, "ctrl_url"),
                                                           text_or_nothing(*output, "data_url"));
                           }),
                           size == UINT64_MAX ? 0 : size};
    }
    return action;
}

}  // namespace

triggers::Trigger read_saved_trigger(const Node& trigger) {
    trigger.expect({"name", "condition", "action"});
    triggers::Trigger read{trigger["name"].text(),
                           read_condition(trigger["condition"].one_of(condition_tags))};
    const std::optional<Node> list = trigger["action"].find("action_list");
    read.has_list = list.has_value();
    for (const Node& action : list ? list->items({"action"}) : std::vector{trigger["action"]})
        read.actions.push_back(read_action(action.one_of(action_tags)));
    trigger.blame([&] {
        session::check_name(read.name, "a trigger");
        triggers::check(read);
    });
    return read;
}

}  // namespace furrow::xml
