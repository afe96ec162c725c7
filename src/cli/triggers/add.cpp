#include "cli/commands.hpp"
#include "cli/completers.hpp"
#include "cli/parsed_messages.hpp"
#include "cli/sessions/common.hpp"
#include "compat/xml/triggers.hpp"
#include "filter/compiler.hpp"
#include "session/model/python.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"
#include "triggers/store.hpp"

namespace furrow::cli {
namespace {

using triggers::Action;
using triggers::Condition;

constexpr const char* trigger_description =
    R"(Act when an event comes, in any program, whether or not a session records it.

  add-trigger [--name NAME] --condition event-rule-matches [RULE]...
              (--action ACTION [OPTION]...)...

RULE:   --name PATTERN, --exclude-name PATTERN, --filter EXPR,
        --log-level LEVEL[..], --type user|python, --capture FIELD
ACTION: notify, start-session SESSION, stop-session SESSION,
        rotate-session SESSION, snapshot-session SESSION [--name NAME]
        [--max-size SIZE] [--path DIR | --url URL]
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
                parse_rule(options, Arguments(part.words).subspan(1));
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
        options.value("-t,--type", "TYPE", type, "user, which is the default, or python");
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
        const bool is_python =
            choice("--type", type, {"user", "user:tracepoint", "python", "python:logging"}) >= 2;
        if (pattern && pattern->empty()) throw UsageError("--name: the pattern is empty");
        if (filter) filter::compile(*filter);
        session::LoggerChoice wanted{.pattern = pattern.value_or("*"), .filter = filter.value_or("")};
        if (level && *level != "..") {
            wanted.test = level->ends_with("..") ? session::LevelTest::at_least : session::LevelTest::exactly;
            wanted.level = (is_python ? session::parse_python_level : session::parse_log_level)(
                level->substr(0, level->rfind("..")), "--log-level");
        }
        if (is_python) {
            if (!rule.exclusions.empty()) throw UsageError("--exclude-name is not for Python's loggers");
            rule = session::python_rule(wanted);
        } else {
            rule.pattern = wanted.pattern;
            rule.filter = wanted.filter;
            rule.choose_levels(wanted.test, wanted.level);
        }
    }

    void parse_action(Options& options, const std::string& kind, Arguments words) {
        Action& action = trigger_.actions.emplace_back();
        action.kind =
            static_cast<Action::Kind>(choice("--action", kind, {Action::names.begin(), Action::names.end()}));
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
