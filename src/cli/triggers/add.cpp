#include <charconv>

#include "cli/commands.hpp"
#include "cli/completers.hpp"
#include "cli/parsed_messages.hpp"
#include "cli/sessions/common.hpp"
#include "compat/xml/triggers.hpp"
#include "filter/compiler.hpp"
#include "session/model/logging.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"
#include "triggers/store.hpp"

namespace furrow::cli {
namespace {

using triggers::Action;
using triggers::Condition;

constexpr const char* trigger_description =
    R"(Act when an event comes, in any program, whether or not a session records it.

  add-trigger [--name NAME] --condition CONDITION
              (--action ACTION [OPTION]...)...

CONDITION: event-rule-matches [RULE]...
        channel-buffer-usage-ge|-le --session SESSION --channel CHANNEL
            --threshold-size SIZE | --threshold-ratio RATIO
        session-consumed-size-ge --session SESSION --threshold-size SIZE
        session-rotation-starts|-finishes --session SESSION
RULE:   --name PATTERN, --exclude-name PATTERN, --filter EXPR,
        --log-level LEVEL[..], --capture FIELD,
        --type user|python|jul|log4j|log4j2
ACTION: notify, start-session SESSION, stop-session SESSION,
        rotate-session SESSION, snapshot-session SESSION [--name NAME]
        [--max-size SIZE] [--path DIR | --url URL],
        incr-map-value --session SESSION --channel CHANNEL --key KEY
OPTION: --rate-policy every:COUNT|once-after:COUNT)";

constexpr const char* trigger_examples =
    R"(  furrow add-trigger --name slow --condition event-rule-matches \
      --name shop:reply --filter 'micros > 50000' \
      --action snapshot-session recorder
  furrow add-trigger --condition event-rule-matches --log-level WARNING.. \
      --capture id --action notify --rate-policy every:10)";

/// The words up to the next --condition or --action. Each part has options of its own.
struct Part {
    std::string option;
    std::vector<std::string> words = {};
};

std::vector<Part> split_into_parts(Arguments arguments) {
    std::vector<Part> parts(1);
    for (const std::string& word : arguments) {
        const std::string option = word.substr(0, word.find('='));
        if (option != "--condition" && option != "--action") {
            parts.back().words.push_back(word);
        } else if (parts.push_back({option}); option != word) {
            parts.back().words.push_back(word.substr(option.size() + 1));
        }
    }
    return parts;
}

triggers::RatePolicy parse_rate_policy(const std::string& text) {
    const size_t colon = text.find(':');
    const std::string kind = text.substr(0, colon);
    if (colon == std::string::npos || (kind != "every" && kind != "once-after"))
        throw UsageError("--rate-policy: " + text::in_quotes(text) +
                         " is not every:COUNT or once-after:COUNT");
    const uint64_t count = text::parse_count(text.substr(colon + 1), "--rate-policy");
    if (count == 0) throw UsageError("--rate-policy: the count cannot be 0");
    return {count, kind == "once-after"};
}

/// Such as "jul" or "jul:logging".
session::Domain parse_domain(const char* option, const std::optional<std::string>& text) {
    if (text && text->starts_with("kernel"))
        throw UsageError(fmt::format("{} {} is not supported: Furrow traces user space only", option, *text));
    Words names;
    for (const session::DomainFacts& facts : session::all_domains()) {
        if (text == fmt::format("{}:{}", facts.name,
                                facts.domain == session::Domain::user ? "tracepoint" : "logging"))
            return facts.domain;
        names.emplace_back(facts.name);
    }
    return static_cast<session::Domain>(choice(option, text, names));
}

void require_caller(const std::optional<std::string>& owner) {
    if (owner && text::parse_count(*owner, "--owner-uid") != geteuid())
        throw UsageError("--owner-uid is not supported for another user; run the command as that user");
}

/// Its completions include the options that start the next part.
void parse_part(Options& options, Arguments words) {
    try {
        options.parse(words);
    } catch (Completion& completion) {
        const std::string partial = partial_word(words.back()).value_or("");
        const bool has_options = !completion.candidates.empty() && completion.candidates[0].starts_with('-');
        for (const std::string_view name : {"--action", "--condition"}) {
            if (name.starts_with(partial) && (has_options || !partial.empty()))
                completion.candidates.emplace_back(name);
        }
        throw;
    }
}

class TriggerParser {
public:
    triggers::Trigger parse(Arguments arguments) {
        bool has_condition = false;
        for (const Part& part : split_into_parts(arguments)) {
            Options options("add-trigger", trigger_description, trigger_examples);
            options.value("--owner-uid", "UID", owner_, "The user whose trigger it is; only the caller");
            if (part.option.empty()) {
                options.value("--name", "NAME", name_, "Default: trigger0, trigger1 and so on");
                parse_part(options, part.words);
            } else if (part.words.empty()) {
                throw UsageError(part.option + " needs a value");
            } else if (part.option == "--action") {
                parse_action(options, part.words[0], Arguments(part.words).subspan(1));
            } else if (std::exchange(has_condition, true)) {
                throw UsageError("a trigger has only one --condition");
            } else {
                trigger_.condition.kind = static_cast<Condition::Kind>(
                    choice("--condition", part.words[0], {Condition::names.begin(), Condition::names.end()}));
                const Arguments rest = Arguments(part.words).subspan(1);
                trigger_.condition.is_on_events() ? parse_rule(options, rest)
                                                  : parse_session_condition(options, rest);
            }
        }
        if (!has_condition || trigger_.actions.empty())
            throw UsageError(
                "a trigger needs a --condition and at least one --action; see 'add-trigger --help'");
        require_caller(owner_);
        if (name_) session::check_name(*name_, "a trigger");
        trigger_.name = name_.value_or("");
        return trigger_;
    }

private:
    void parse_rule(Options& options, Arguments words) {
        std::optional<std::string> type;
        std::optional<std::string> pattern;
        std::optional<std::string> filter;
        std::optional<std::string> level;
        session::Rule& rule = trigger_.condition.rule;
        options.value("-t,--type", "TYPE", type, "user (default), python, jul, log4j or log4j2");
        options.value("-n,--name", "PATTERN", pattern, "Of the events, with * for any text; default: all",
                      completers::running_events);
        options.repeated("-x,--exclude-name", "PATTERN", rule.exclusions, "Leave these events out",
                         completers::running_events);
        options.value("-f,--filter", "EXPR", filter, "Only events for which this holds");
        options.value("-l,--log-level", "LEVEL[..]", level,
                      "Exactly this level, or with .. at least this severe", completers::log_levels);
        options.repeated("--capture", "FIELD", trigger_.condition.captures,
                         "Put this field or context into notifications");
        options.refuse("-E,--event-name,-L,--location", "Furrow traces user space only");
        parse_part(options, words);
        session::LoggerChoice wanted{.pattern = pattern.value_or("*"),
                                     .filter = filter.value_or(""),
                                     .domain = parse_domain("--type", type)};
        if (wanted.pattern.empty()) throw UsageError("--name: the pattern is empty");
        if (filter) filter::compile(*filter);
        if (level && *level != "..") {
            wanted.test = level->ends_with("..") ? session::LevelTest::at_least : session::LevelTest::exactly;
            wanted.level =
                session::parse_level(wanted.domain, level->substr(0, level->rfind("..")), "--log-level");
        }
        rule = session::rule_for(wanted, rule.exclusions);
    }

    void parse_action(Options& options, const std::string& kind, Arguments words) {
        Action& action = trigger_.actions.emplace_back();
        action.kind =
            static_cast<Action::Kind>(choice("--action", kind, {Action::names.begin(), Action::names.end()}));
        if (action.kind == Action::Kind::increment) return parse_increment(options, words, action);
        std::optional<std::string> rate;
        std::optional<std::string> session_name;
        options.value("--rate-policy", "POLICY", rate,
                      "every:COUNT or once-after:COUNT matches; default: every:1");
        if (action.kind != Action::Kind::notify)
            options.operand("SESSION", session_name, "It need not exist yet", completers::sessions);
        if (action.kind == Action::Kind::snapshot) {
            action.snapshot = parse_snapshot(options, words);
        } else {
            options.value("--name", "NAME", name_, "The trigger's");
            parse_part(options, words);
        }
        if (rate) action.rate = parse_rate_policy(*rate);
        if (action.kind == Action::Kind::notify) return;
        if (!session_name) throw UsageError("--action " + kind + " needs the name of a session");
        session::check_name(action.session = *session_name, "a session");
    }

    void parse_increment(Options& options, Arguments words, Action& action) {
        std::optional<std::string> session_name;
        std::optional<std::string> channel;
        std::optional<std::string> key;
        std::optional<size_t> type;
        options.value("-s,--session", "SESSION", session_name, "It need not exist yet", completers::sessions);
        options.value("-c,--channel", "CHANNEL", channel, "Its map channel");
        options.value("-k,--key", "KEY", key,
                      "The counter's name, with {event_name} or {provider_name} for those");
        options.choice("-t,--type", "TYPE", type, {"user"}, "user, which is the only one");
        options.value("--name", "NAME", name_, "The trigger's");
        options.refuse("--rate-policy", "incr-map-value counts every match");
        parse_part(options, words);
        if (!session_name || !channel || !key)
            throw UsageError("--action incr-map-value needs --session, --channel and --key");
        action = {.kind = action.kind, .session = *session_name, .channel = *channel, .key = *key};
    }

    void parse_session_condition(Options& options, Arguments words) {
        Condition& condition = trigger_.condition;
        std::optional<std::string> session_name;
        std::optional<std::string> channel;
        std::optional<std::string> domain;
        std::optional<uint64_t> size;
        std::optional<std::string> ratio;
        options.value("-s,--session", "SESSION", session_name, "It need not exist yet", completers::sessions);
        options.value("--name", "NAME", name_, "The trigger's");
        if (!condition.is_on_rotation())
            options.number("-t,--threshold-size", "SIZE", size, text::parse_size, "In bytes");
        if (condition.is_on_usage()) {
            options.value("-c,--channel", "CHANNEL", channel, "The fullest of its buffers counts");
            options.value("-d,--domain", "DOMAIN", domain, "user (default), python, jul, log4j or log4j2");
            options.value("-r,--threshold-ratio", "RATIO", ratio, "From 0 to 1, of a buffer's size");
            options.exclude("--threshold-size", {"--threshold-ratio"});
        }
        parse_part(options, words);
        const auto require = [&](bool is_given, const char* option) {
            if (!is_given) throw UsageError(fmt::format("--condition {} needs {}", condition.name(), option));
        };
        require(session_name.has_value(), "--session");
        require(channel || !condition.is_on_usage(), "--channel");
        require(size || ratio || condition.is_on_rotation(),
                condition.is_on_usage() ? "--threshold-size or --threshold-ratio" : "--threshold-size");
        condition.session = session_name.value_or("");
        condition.channel = channel.value_or("");
        condition.domain = parse_domain("--domain", domain);
        condition.threshold = size.value_or(0);
        if (ratio && (std::from_chars(ratio->data(), ratio->data() + ratio->size(), condition.ratio).ptr !=
                          ratio->data() + ratio->size() ||
                      !condition.has_ratio()))
            throw UsageError("--threshold-ratio: " + text::in_quotes(*ratio) +
                             " is not a number from 0 to 1");
    }

    static session::SnapshotOutput parse_snapshot(Options& options, Arguments words) {
        std::optional<std::string> name;
        std::optional<std::string> size;
        std::vector<std::string> outputs;
        RelayOptions relay_options;
        options.value("-n,--name", "NAME", name, "Starts the name of a snapshot's folder");
        options.value("-m,--max-size", "SIZE", size, "Keep only the newest events, within this size");
        options.repeated("--path,--url", "DIR|URL", outputs, "Default: the session's snapshot output");
        relay_options.add_to(options);
        parse_part(options, words);
        if (const auto ports = relay_options.output()) outputs.push_back(*ports);
        if (outputs.size() > 1) throw UsageError("a snapshot has one of --path, --url and --ctrl-url");
        if (name) session::check_name(*name, "a snapshot");
        return {.name = name.value_or(""),
                .folder = outputs.empty() ? "" : output_of_url(outputs[0]),
                .max_bytes = size ? text::parse_size(*size, "--max-size") : 0};
    }

    triggers::Trigger trigger_;
    std::optional<std::string> name_;
    std::optional<std::string> owner_;
};

}  // namespace

int run_add_trigger(Arguments arguments) {
    triggers::Trigger trigger = TriggerParser().parse(arguments);
    const triggers::AddedTrigger added = triggers::add_trigger(trigger);
    trigger.name = added.name;
    print_diagnostics({.warnings = added.warnings});
    xml::add_trigger(invocation.output, trigger);
    say(parsed::trigger_added, trigger.name);
    return 0;
}

int run_remove_trigger(Arguments arguments) {
    std::optional<std::string> name;
    std::optional<std::string> owner;
    Options options("remove-trigger", "Remove a trigger, and its notifications.",
                    "  furrow remove-trigger slow");
    options.operand("NAME", name, "As 'list-triggers' shows it", completers::triggers);
    options.value("--owner-uid", "UID", owner, "The user whose trigger it is; only the caller");
    options.parse(arguments);
    if (!name) throw UsageError("name a trigger; 'list-triggers' shows them");
    require_caller(owner);
    const triggers::Trigger trigger = triggers::remove_trigger(*name);
    xml::add_trigger(invocation.output, trigger);
    say(parsed::trigger_removed, trigger.name);
    return 0;
}

}  // namespace furrow::cli
