#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/sessions/common.hpp"
#include "compat/xml/triggers.hpp"
#include "relay/address.hpp"
#include "triggers/counting.hpp"
#include "triggers/store.hpp"

namespace furrow::cli {
namespace {

using triggers::Action;

struct Listed {
    triggers::Trigger trigger;
    triggers::TriggerCounts counts;
};

std::string describe(const session::Rule& rule) {
    std::string text =
        rule.name() + (rule.is_for_loggers()
                           ? fmt::format(" (type: {}:logging", session::facts_of(rule.domain()).name)
                           : " (type: user tracepoint");
    const std::string& filter = rule.typed_filter();
    if (!filter.empty()) text += ", filter: " + filter;
    if (rule.level_test() != session::LevelTest::any) {
        // Without its prefix, such as TRACE_.
        const std::string level = rule.level_name();
        text +=
            rule.level_test() == session::LevelTest::exactly ? ", log level is " : ", log level at least ";
        text += level.substr(level.find('_') + 1);
    }
    if (!rule.exclusions.empty()) text += fmt::format(", exclusions: {}", fmt::join(rule.exclusions, ","));
    return text + ")";
}

std::string describe(const Action& action) {
    std::string text = Action::names.at(static_cast<size_t>(action.kind));
    std::ranges::replace(text, '-', ' ');
    if (action.kind == Action::Kind::increment)
        return fmt::format("increment key `{}` of map channel `{}` of session `{}`", action.key,
                           action.channel, action.session);
    if (!action.session.empty()) text += " `" + action.session + "`";
    const session::SnapshotOutput& output = action.snapshot;
    if (relay::is_url(output.folder)) {
        const relay::Address address = relay::Address::parse(output.folder);
        const bool has_usual_ports = address.control_port == relay::Address().control_port &&
                                     address.data_port == relay::Address().data_port;
        const std::string ports = fmt::format(":{}:{}", address.control_port, address.data_port);
        text +=
            has_usual_ports
                ? ", url: " + std::string(output.folder).erase(output.folder.find(ports), ports.size())
                : fmt::format(", control url: {}, data url: {}", address.control_url(), address.data_url());
    } else if (!output.folder.empty()) {
        text += ", path: " + output.folder;
    }
    if (!output.name.empty()) text += ", name: " + output.name;
    if (output.max_bytes != 0) text += fmt::format(", max size: {}", output.max_bytes);
    if (action.rate.is_once || action.rate.count != 1)
        text += fmt::format(", rate policy: {} {} occurrences", action.rate.is_once ? "once after" : "every",
                            action.rate.count);
    return text;
}

void print_condition(const triggers::Condition& condition) {
    // Indexed by Condition::Kind.
    constexpr const char* titles[] = {"event rule matches",       "buffer usage high",
                                      "buffer usage low",         "session consumed size",
                                      "session rotation ongoing", "session rotation completed"};
    say("  condition: {}", titles[static_cast<size_t>(condition.kind)]);
    if (condition.is_on_events()) {
        say("    rule: {}", describe(condition.rule));
        if (!condition.captures.empty()) say("    captures:");
        for (const std::string& capture : condition.captures) say("      - {}", capture);
        return;
    }
    say("    session name: {}", condition.session);
    if (!condition.is_on_usage())
        return condition.is_on_rotation() ? void() : say("    threshold: {} bytes", condition.threshold);
    say("    channel name: {}", condition.channel);
    say("    domain: {}",
        condition.domain == session::Domain::user ? "ust" : session::facts_of(condition.domain).name);
    condition.has_ratio() ? say("    threshold (ratio): {:.2f}", condition.ratio)
                          : say("    threshold (bytes): {}", condition.threshold);
}

/// In LTTng's layout; `furrow` adds the counts.
void print_trigger(const Listed& listed) {
    const auto& [trigger, counts] = listed;
    say("- name: {}", trigger.name);
    say("  owner uid: {}", geteuid());
    print_condition(trigger.condition);
    if (!invocation.is_lttng() && trigger.needs_watcher()) say("    matches: {}", counts.matches);
    say("    errors: none");
    print_text(trigger.has_list ? "  actions:" : "  action:");
    for (size_t place = 0; place < trigger.actions.size(); ++place) {
        const triggers::ActionCounts& own = counts.actions[place];
        say("    {}", describe(trigger.actions[place]));
        const bool is_programs_work =
            trigger.actions[place].kind == Action::Kind::increment && trigger.condition.is_on_events();
        if (!invocation.is_lttng() && !is_programs_work) say("      done: {}", own.done);
        say("      errors:{}", own.failed + own.skipped == 0 ? " none" : "");
        if (own.failed != 0)
            say("        total execution failures: {} (the last: {})", own.failed, own.last_failure);
        if (own.skipped != 0) say("        skipped: {} (matches came too fast)", own.skipped);
    }
    say("  errors: none");
}

void write_trigger(io::JsonWriter& json, const Listed& listed) {
    json.member("name", listed.trigger.name);
    json.member("condition", listed.trigger.condition.name());
    json.member_or_null("session", listed.trigger.condition.session);
    json.member_or_null("pattern", listed.trigger.condition.rule.name());
    json.member_or_null("filter", listed.trigger.condition.rule.filter);
    json.member("matches", listed.counts.matches);
    size_t place = 0;
    json.key("actions").objects(listed.trigger.actions, [&](const Action& action) {
        const triggers::ActionCounts& own = listed.counts.actions[place++];
        json.member("action", Action::names.at(static_cast<size_t>(action.kind)));
        json.member_or_null("session", action.session);
        json.member("done", own.done);
        json.member("failed", own.failed);
        json.member("skipped", own.skipped);
        json.member_or_null("last_failure", own.last_failure);
    });
}

}  // namespace

int run_list_triggers(Arguments arguments) {
    bool as_json = false;
    Options options("list-triggers", "List your triggers, and what they have done.",
                    "  furrow list-triggers --json");
    options.flag("--json", as_json, "Print JSON");
    options.parse(arguments);
    control::Diagnostics diagnostics{.failures = triggers::revive_watchers()};
    std::vector<Listed> triggers;
    for (const std::string& name : triggers::trigger_names()) {
        try {
            const os::Directory folder = triggers::open_trigger(name);
            Listed listed{triggers::read_trigger(folder), triggers::read_counts(folder)};
            // As in LTTng, those without a name are their clients' own business.
            if (listed.trigger.is_anonymous() && invocation.is_lttng()) continue;
            listed.counts.actions.resize(listed.trigger.actions.size());
            for (const std::string& warning : listed.counts.warnings)
                diagnostics.warnings.push_back(fmt::format("the trigger {}: {}", name, warning));
            for (const std::string& warning : triggers::missing_channels(listed.trigger))
                diagnostics.warnings.push_back(fmt::format("the trigger {}: {}", name, warning));
            triggers.push_back(std::move(listed));
        } catch (const Error& error) {
            if (const auto names = triggers::trigger_names(); std::ranges::find(names, name) == names.end())
                continue;
            diagnostics.failures.push_back("the trigger " + name + ": " + error.what());
        }
    }
    if (invocation.is_for_machine) {
        const xml::Element all = invocation.output.add("triggers");
        for (const Listed& listed : triggers) xml::add_trigger(all, listed.trigger, &listed.counts);
    } else if (as_json) {
        print_json_with([&](io::JsonWriter& json) {
            json.objects(triggers, [&](const Listed& listed) { write_trigger(json, listed); });
        });
    } else {
        std::ranges::for_each(triggers, print_trigger);
    }
    return print_diagnostics(diagnostics);
}

}  // namespace furrow::cli
