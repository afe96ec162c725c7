#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/sessions/common.hpp"
#include "compat/xml/triggers.hpp"
#include "relay/address.hpp"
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
        rule.name() + (rule.is_python() ? " (type: python:logging" : " (type: user tracepoint");
    const std::string& filter = rule.typed_filter();
    if (!filter.empty()) text += ", filter: " + filter;
    if (rule.level_test() != session::LevelTest::any) {
        // Without its prefix, TRACE_ or PYTHON_.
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
    if (!action.session.empty()) text += " `" + action.session + "`";
    const session::SnapshotOutput& output = action.snapshot;
    if (!output.folder.empty())
        text += (relay::is_url(output.folder) ? ", url: " : ", path: ") + output.folder;
    if (!output.name.empty()) text += ", name: " + output.name;
    if (output.max_bytes != 0) text += fmt::format(", max size: {}", output.max_bytes);
    if (action.rate.is_once || action.rate.count != 1)
        text += fmt::format(", rate policy: {} {} occurrences", action.rate.is_once ? "once after" : "every",
                            action.rate.count);
    return text;
}

/// In LTTng's layout; `furrow` adds the counts.
void print_trigger(const Listed& listed) {
    const auto& [trigger, counts] = listed;
    say("- name: {}", trigger.name);
    say("  owner uid: {}", geteuid());
    say("  condition: event rule matches");
    say("    rule: {}", describe(trigger.condition.rule));
    if (!trigger.condition.captures.empty()) say("    captures:");
    for (const std::string& capture : trigger.condition.captures) say("      - {}", capture);
    if (!invocation.is_lttng()) say("    matches: {}", counts.matches);
    say("    errors: none");
    say("  actions:");
    for (size_t place = 0; place < trigger.actions.size(); ++place) {
        const triggers::ActionCounts& own = counts.actions[place];
        say("    {}", describe(trigger.actions[place]));
        if (!invocation.is_lttng()) say("      done: {}", own.done);
        say("      errors:{}", own.failed + own.skipped == 0 ? " none" : "");
        if (own.failed != 0)
            say("        total execution failures: {} (the last: {})", own.failed, own.last_failure);
        if (own.skipped != 0) say("        skipped: {} (matches came too fast)", own.skipped);
    }
    say("  errors: none");
}

Json json_of(const Listed& listed) {
    const auto& [trigger, counts] = listed;
    Json actions = Json::array();
    for (size_t place = 0; place < trigger.actions.size(); ++place) {
        const triggers::ActionCounts& own = counts.actions[place];
        actions.push_back({{"action", Action::names.at(static_cast<size_t>(trigger.actions[place].kind))},
                           {"session", text_or_null(trigger.actions[place].session)},
                           {"done", own.done},
                           {"failed", own.failed},
                           {"skipped", own.skipped},
                           {"last_failure", text_or_null(own.last_failure)}});
    }
    return {{"name", trigger.name},
            {"pattern", trigger.condition.rule.name()},
            {"filter", text_or_null(trigger.condition.rule.filter)},
            {"matches", counts.matches},
            {"actions", actions}};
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
            listed.counts.actions.resize(listed.trigger.actions.size());
            for (const std::string& warning : listed.counts.warnings)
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
        Json list = Json::array();
        for (const Listed& listed : triggers) list.push_back(json_of(listed));
        print_json(list);
    } else {
        std::ranges::for_each(triggers, print_trigger);
    }
    return print_diagnostics(diagnostics);
}

}  // namespace furrow::cli
