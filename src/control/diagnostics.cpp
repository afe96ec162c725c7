#include "control/diagnostics.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "filter/compiler.hpp"
#include "session/model/contexts.hpp"
#include "session/model/implied_rules.hpp"
#include "shm/operands.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::control {
namespace {

using collector::Loss;

std::string reason_for(Loss cause, const collector::Report& report, const session::Channel& channel,
                       const Remedies& remedies) {
    const uint64_t size = channel.buffer_size();
    const auto larger = [&](uint64_t bytes) {
        return remedies.buffer_size(channel, std::min<uint64_t>(bytes, shm::largest_lane));
    };
    switch (cause) {
        case Loss::full:
            if (channel.blocking_timeout == shm::wait_forever) {
                return "the buffers were full while no collector was running, or the program was another "
                       "user's and lacked LTTNG_UST_ALLOW_BLOCKING=1";
            }
            return fmt::format("{}, and filled its {} buffers; try {} or {}",
                               report.is_streamed
                                   ? "the program wrote while the relay was slow or out of reach"
                                   : "the program wrote faster than the trace could be saved",
                               text::format_size(size), larger(size * 4), remedies.lossless);
        case Loss::too_large: {
            const uint64_t needed = report.largest_refused + report.largest_refused / 8;
            return fmt::format("too large for a buffer of {} (the largest took {}); {}",
                               text::format_size(size), text::format_size(report.largest_refused),
                               needed > shm::largest_lane
                                   ? "no buffer can be that large"
                                   : "try " + larger(std::max(std::bit_ceil(needed), size * 2)));
        }
        case Loss::no_memory:
            return fmt::format(
                "there was no room for the buffers in {}, or within the program's limits (ulimit -v and -f); "
                "make room, or "
                "try {}",
                remedies.buffer_folder.string(), larger(std::max<uint64_t>(size / 16, 64U << 10U)));
        case Loss::lanes_busy:
            return "all the spare buffers were held by threads that were not running; try " +
                   remedies.lossless;
        case Loss::undescribed:
            return fmt::format(
                "the program could not describe them in {}, which was full or out of its reach",
                remedies.buffer_folder.string());
        case Loss::overwritten:
            return "newer events took their place; " + larger(size * 4) + " would keep more";
        case Loss::damaged: return "a program wrote over the buffers, so the true number may differ";
        case Loss::unwritable:
            return report.is_streamed ? "the relay has not confirmed them, though some may have arrived"
                                      : "the trace could not be written";
    }
    return "";
}

struct KnownEvent {
    shm::Blob description;
    std::string name;
    int32_t level;
};

std::vector<KnownEvent> events_of(const collector::Report& report) {
    std::vector<KnownEvent> events;
    for (const std::string& entry : report.descriptions) {
        const shm::Blob description(entry);
        const auto event = description.root<shm::EventEntry>();
        events.push_back({description, std::string(description[event.name]), event.level});
    }
    std::ranges::sort(events, {}, &KnownEvent::name);
    return events;
}

class RuleCheck {
public:
    RuleCheck(const collector::Report& report, std::vector<std::string>& warnings)
        : events_(events_of(report)), warnings_(warnings) {
        for (const KnownEvent& event : events_) names_.push_back(event.name);
    }

    void check(const session::Rule& rule) {
        std::vector<const KnownEvent*> selected;
        const KnownEvent* named = nullptr;
        for (const KnownEvent& event : candidates_for(rule.pattern)) {
            if (!rule.matches_name(event.name)) continue;
            if (named == nullptr) named = &event;
            if (rule.matches_level(event.level)) selected.push_back(&event);
        }
        const std::string pattern = text::in_quotes(rule.pattern);
        if (!selected.empty()) {
            if (!rule.filter.empty()) check_filter(rule, selected);
        } else if (named != nullptr) {
            warn(fmt::format("{} matched no event of the chosen log level; {} has {}", pattern,
                             text::in_quotes(named->name), session::log_level_name(named->level)));
        } else if (has_match(rule.pattern)) {
            warn(pattern + " matched only events that are excluded");
        } else if (names_.empty()) {
            warn(pattern + " matched no event");
            warn(
                "no program has joined the session; each needs Furrow's library, and the same /dev/shm and "
                "LTTNG_HOME as this command or the same FURROW_RUNDIR");
        } else {
            warn(pattern + " matched no event" + suggestion(rule.pattern));
        }
        for (const std::string& exclusion : rule.exclusions) {
            if (!names_.empty() && exclusions_checked_.insert(exclusion).second && !has_match(exclusion))
                warn("the exclusion " + text::in_quotes(exclusion) + " matched no event" +
                     suggestion(exclusion));
        }
    }

private:
    void warn(std::string sentence) {
        constexpr size_t max_warnings = 50;
        if (!sentences_.insert(sentence).second) return;
        warnings_.resize(std::min(warnings_.size(), max_warnings));
        warnings_.push_back(sentences_.size() <= max_warnings
                                ? std::move(sentence)
                                : "there are " +
                                      text::count_of(sentences_.size() - max_warnings, "more such warning"));
    }

    /// A suggestion compares all event names, so only the first few patterns get one.
    std::string suggestion(const std::string& pattern) {
        constexpr int max_suggestions = 10;
        return ++suggestions_ <= max_suggestions ? text::suggestion(pattern, names_) : "";
    }

    /// The events whose names start as the pattern does.
    std::span<const KnownEvent> candidates_for(std::string_view pattern) const {
        const std::string_view start = pattern.substr(0, pattern.find_first_of("*\\"));
        const auto start_of = [&](const KnownEvent& event) {
            return std::string_view(event.name).substr(0, start.size());
        };
        return {std::ranges::lower_bound(events_, start, {}, start_of),
                std::ranges::upper_bound(events_, start, {}, start_of)};
    }

    bool has_match(const std::string& pattern) const {
        return std::ranges::any_of(candidates_for(pattern), [&](auto& event) {
            return filter::matches_wildcard(pattern, event.name);
        });
    }

    static std::vector<std::string> operands_of(const std::vector<const KnownEvent*>& events) {
        std::set<std::string> names;
        for (const KnownEvent* event : events) {
            for (const shm::FieldEntry field :
                 event->description[event->description.root<shm::EventEntry>().fields])
                names.emplace(event->description[field.name]);
        }
        for (const std::string& context : session::context_names()) {
            if (context.find(':') == std::string::npos) names.insert("$ctx." + context);
        }
        return {names.begin(), names.end()};
    }

    /// A wide pattern may well select events that lack a field, so only a filter that fits none is a mistake.
    void check_filter(const session::Rule& rule, const std::vector<const KnownEvent*>& selected) {
        const std::string bytecode = filter::compile(rule.filter);
        const filter::Program program = filter::Program::check(bytecode).value();
        const std::string subject =
            "the filter of " + text::in_quotes(rule.pattern) + " lets nothing through: ";
        std::vector<const KnownEvent*> fitting = selected;
        for (size_t number = 0; number < program.reference_count(); ++number) {
            const auto lacks = [&](const KnownEvent* event) {
                return !shm::find_operand(event->description, program, number);
            };
            std::erase_if(fitting, lacks);
            if (!std::ranges::all_of(selected, lacks)) continue;
            const std::string name = filter::spell(program, program.reference(number));
            const std::vector<std::string> known = operands_of(selected);
            const bool is_compound = std::ranges::binary_search(known, name);
            return warn(subject + (is_compound ? text::in_quotes(name) + " is not a number or a string"
                                               : "no such event has the field " + text::in_quotes(name) +
                                                     text::suggestion(name, known)));
        }
        if (fitting.empty()) return warn(subject + "no such event has all of its fields");
        check_types(rule, program, fitting);
    }

    void check_types(const session::Rule& rule, const filter::Program& program,
                     const std::vector<const KnownEvent*>& events) {
        using filter::bytecode::Operation;
        using Source = shm::Operand::Source;
        for (unsigned number = 0; number < program.instruction_count(); ++number) {
            const filter::bytecode::Instruction test = program.instruction(number);
            if (test.operation >= Operation::compare) continue;
            const bool wants_text =
                test.operation == Operation::test_text || test.operation == Operation::test_pattern;
            const auto differs = [&](const KnownEvent* event) {
                const auto operand = shm::find_operand(event->description, program, test.operand);
                if (!operand || operand->source == Source::context || operand->source == Source::application)
                    return false;
                return wants_text != (operand->source == Source::string || operand->source == Source::text);
            };
            if (!std::ranges::all_of(events, differs)) continue;
            warn(fmt::format("the filter of {} rejects each event for which it compares {}, a {}, with a {}",
                             text::in_quotes(rule.pattern),
                             text::in_quotes(filter::spell(program, program.reference(test.operand))),
                             wants_text ? "number" : "string", wants_text ? "string" : "number"));
        }
    }

    std::vector<KnownEvent> events_;
    std::vector<std::string> names_;
    std::vector<std::string>& warnings_;
    std::set<std::string> sentences_;
    std::set<std::string> exclusions_checked_;
    int suggestions_ = 0;
};

}  // namespace

Remedies Remedies::for_session(std::filesystem::path buffer_folder) {
    const auto buffer_size = [](const session::Channel& channel, uint64_t bytes) {
        return "a channel with --subbuf-size=" + text::format_size_argument(std::max<uint64_t>(
                                                     bytes / channel.subbuffer_count, shm::smallest_lane));
    };
    return {buffer_size, "--blocking-timeout=inf", std::move(buffer_folder)};
}

bool has_tracepoints(const collector::Report& report) {
    return report.has_foreign_programs || std::ranges::any_of(events_of(report), [](const KnownEvent& event) {
               return !event.name.starts_with("lttng_ust_statedump:") && !session::is_furrows_own(event.name);
           });
}

Diagnostics explain(const collector::Report& report, const session::Definition& definition,
                    const Remedies& remedies) {
    Diagnostics diagnostics{.failures = {report.failures.begin(), report.failures.end()}};
    RuleCheck rules(report, diagnostics.warnings);
    // The events of a foreign program are not known, so a rule without a match may well be right.
    const bool checks_rules = definition.has_started && !report.has_foreign_programs;
    for (uint32_t number = 0; number < definition.channels.size(); ++number) {
        const session::Channel& channel = definition.channels[number];
        for (const session::Rule& rule : channel.rules) {
            if (checks_rules && channel.enabled && rule.enabled) rules.check(rule);
        }
        const auto tally = report.channels.find(number);
        for (size_t index = 0; tally != report.channels.end() && index < collector::loss_count; ++index) {
            const auto cause = static_cast<Loss>(index);
            // A flight recorder is meant to overwrite events, so that needs no warning.
            if (tally->second[cause] == 0 || (cause == Loss::overwritten && definition.is_held)) continue;
            const std::string where = definition.channels.size() > 1 ? " in channel " + channel.name : "";
            const std::string reason = cause == Loss::full && definition.is_held
                                           ? "the buffers were full, and the channel does not overwrite"
                                           : reason_for(cause, report, channel, remedies);
            diagnostics.losses.push_back(
                fmt::format("{} lost{}: {}", text::count_of(tally->second[cause], "event"), where, reason));
        }
    }
    diagnostics.warnings.insert(diagnostics.warnings.end(), report.notices.begin(), report.notices.end());
    return diagnostics;
}

}  // namespace furrow::control
