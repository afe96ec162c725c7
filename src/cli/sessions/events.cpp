#include "cli/commands.hpp"
#include "cli/completers.hpp"
#include "cli/rule_options.hpp"
#include "cli/sessions/common.hpp"

namespace furrow::cli {
namespace {

/// What enable-event and disable-event have in common.
struct EventChoice {
    SessionChoice session;
    DomainChoice domain;
    std::optional<std::string> channel;
    std::vector<std::string> lists;
    bool all = false;
    bool is_tracepoint = false;

    void add_to(Options& options, const std::string& all_names, const std::string& all_help,
                Completer names) {
        options.operands("PATTERN", lists,
                         "Names of events or loggers, with * for any text; several with commas",
                         std::move(names));
        options.flag(all_names, all, all_help);
        session.add_option(options);
        options.value("-c,--channel", "CHANNEL", channel, "Default: channel0", session.channels());
        domain.add_to(options);
        options.flag("--tracepoint", is_tracepoint, "Tracepoints, which is the only kind of event");
    }

    /// Empty for all.
    std::vector<std::string> patterns() const {
        if (all != lists.empty())
            throw UsageError(all ? "-a takes no pattern"
                                 : "name the events, such as 'shop:*', or give -a for all");
        return patterns_of(lists, "PATTERN");
    }
    std::string channel_name() const { return channel.value_or(session::default_channel_name); }
};

std::string confirmation(const session::Rule& rule, const EventChoice& choice) {
    std::string text = fmt::format("Enabled {} in channel {}", rule.name(), choice.channel_name());
    for (const std::string& each : rule.exclusions)
        text += (&each == rule.exclusions.data() ? ", without " : " or ") + each;
    return rule.typed_filter().empty() ? text : text + ", if " + rule.typed_filter();
}

}  // namespace

int run_enable_event(Arguments arguments) {
    EventChoice choice;
    RuleOptions rule_options;
    Options options("enable-event", "Add rules that select events, or enable those that are disabled.",
                    "  furrow enable-event 'shop:*' --exclude shop:heartbeat\n"
                    "  furrow enable-event shop:order --filter 'total > 100 && $ctx.procname == \"web*\"'\n"
                    "  furrow enable-event --python 'shop.*' --loglevel INFO");
    choice.add_to(options, "-a,--all", "All events", completers::running_events);
    rule_options.add_to(options, completers::running_events);
    options.parse(arguments);
    std::vector<std::string> patterns = choice.patterns();
    if (choice.all) patterns = {"*"};
    const std::vector<session::Rule> rules = rule_options.rules(patterns, choice.domain.only());
    choice.channel = choice.domain.channel(choice.channel);

    control::Control control = choice.session.open();
    Changes changes(control);
    const xml::Element events = invocation.output.add("events");
    for (const session::Rule& rule : rules) {
        const bool is_new = changes.editor.enable_rule(choice.channel, rule);
        changes.note(is_new, confirmation(rule, choice),
                     "the rule " + rule.name() + " is already enabled in channel " + choice.channel_name());
        xml::add_event(events, rule).set("success", is_new);
    }
    return changes.apply();
}

int run_disable_event(Arguments arguments) {
    EventChoice choice;
    Options options("disable-event", "Disable the rules that have exactly these patterns.",
                    "  furrow disable-event 'shop:*'");
    choice.add_to(options, "-a,--all-events", "All the channel's rules", choice.session.rules());
    options.parse(arguments);
    const std::vector<std::string> patterns = choice.patterns();
    choice.channel = choice.domain.channel(choice.channel);

    control::Control control = choice.session.open();
    Changes changes(control);
    const xml::Element events =
        invocation.output.add("channel").set("name", choice.channel_name()).add("events");
    const auto disable = [&](const std::optional<std::string>& pattern) {
        changes.editor.disable_rules(choice.channel, pattern);
        events.add("event").set("name", pattern.value_or("*")).set("enabled", false).set("success", true);
    };
    if (choice.all) {
        disable(std::nullopt);
        changes.note("Disabled all rules in channel " + choice.channel_name());
    }
    for (const std::string& pattern : patterns) {
        disable(pattern);
        changes.note(fmt::format("Disabled {} in channel {}", pattern, choice.channel_name()));
    }
    return changes.apply();
}

}  // namespace furrow::cli
