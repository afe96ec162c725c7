#include "cli/commands.hpp"
#include "cli/rule_options.hpp"
#include "cli/sessions/common.hpp"

namespace furrow::cli {
namespace {

/// What enable-event and disable-event have in common.
struct EventChoice {
    SessionChoice session;
    std::optional<std::string> channel;
    std::vector<std::string> lists;
    bool all = false;
    bool is_tracepoint = false;

    void add_to(Options& options, const std::string& all_names, const std::string& all_help) {
        options.operands("PATTERN", lists, "Names of events, with * for any text; several with commas");
        options.flag(all_names, all, all_help);
        session.add_option(options);
        options.value("-c,--channel", "CHANNEL", channel, "Default: channel0");
        add_domain_options(options);
        options.flag("--tracepoint", is_tracepoint, "Tracepoints, which is the only kind of event");
        options.refuse("-p", "Furrow has no agent for that logging framework");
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
    std::string excluding;
    for (const std::string& each : rule.exclusions)
        excluding += (excluding.empty() ? " excluding \"" : ", \"") + each + "\"";
    if (!rule.filter.empty())
        return (choice.all ? "" : "Event " + rule.pattern + excluding + ": ") + "Filter '" + rule.filter +
               "' successfully set";
    if (choice.all)
        return fmt::format("All ust events{} are enabled in channel {}", excluding, choice.channel_name());
    return fmt::format("ust event {}{} created in channel {}", rule.pattern, excluding,
                       choice.channel_name());
}

}  // namespace

int run_enable_event(Arguments arguments) {
    EventChoice choice;
    RuleOptions rule_options;
    Options options("enable-event", "Add rules that select events, or enable those that are disabled.",
                    "  furrow enable-event 'shop:*' --exclude shop:heartbeat\n"
                    "  furrow enable-event shop:order --filter 'total > 100 && $ctx.procname == \"web*\"'");
    choice.add_to(options, "-a,--all", "All events");
    rule_options.add_to(options);
    options.parse(arguments);
    const std::vector<std::string> patterns = choice.patterns();
    const std::vector<session::Rule> rules =
        rule_options.rules(choice.all ? std::vector<std::string>{"*"} : patterns);

    session::Control control = choice.session.open();
    Changes changes(control);
    for (const session::Rule& rule : rules) {
        changes.note(changes.editor.enable_rule(choice.channel, rule), confirmation(rule, choice),
                     "the rule " + rule.pattern + " is already enabled in channel " + choice.channel_name());
    }
    return changes.apply();
}

int run_disable_event(Arguments arguments) {
    EventChoice choice;
    Options options("disable-event", "Disable the rules that have exactly these patterns.");
    choice.add_to(options, "-a,--all-events", "All the channel's rules");
    options.parse(arguments);
    const std::vector<std::string> patterns = choice.patterns();

    session::Control control = choice.session.open();
    Changes changes(control);
    if (choice.all) {
        changes.editor.disable_rules(choice.channel, std::nullopt);
        changes.note("All ust events of type any are disabled in channel " + choice.channel_name());
    }
    for (const std::string& pattern : patterns) {
        changes.editor.disable_rules(choice.channel, pattern);
        changes.note(fmt::format("ust {} of type any disabled in channel {} for session {}", pattern,
                                 choice.channel_name(), control.entry().name));
    }
    return changes.apply();
}

}  // namespace furrow::cli
