#include "session/model/implied_rules.hpp"

#include <algorithm>

#include "filter/compiler.hpp"
#include "filter/program.hpp"

namespace furrow::session {
namespace {

constexpr int32_t default_level = 13;  // TRACE_DEBUG_LINE

using Names = std::vector<std::string_view>;

constexpr std::string_view own_providers[] = {"furrow_process:", "furrow_memory:", "furrow_locks:",
                                              "furrow_calls:",   "furrow_scope:",  "furrow_profile:"};

/// The helpers' events that a filter could part from those that they end, and the fields of the latter.
struct Closing {
    Names events;
    Names opening_fields;
};

const std::vector<Closing> closings{
    {{"lttng_ust_libc:free"},
     {"size", "ptr", "nmemb", "alignment", "in_ptr", "out_ptr", "result", "stack_id", "stack"}},
    {{"roctx:range_pop", "roctx:range_stop"}, {"message", "level", "id"}}};

/// A channel that records one of a helper's events gets the others that its analysis reads.
constexpr std::pair<std::string_view, std::string_view> companions[] = {
    {"lttng_ust_libc:malloc", "furrow_memory:*"},
    {"lttng_ust_pthread:pthread_mutex_lock_req", "furrow_locks:*"},
    {"lttng_ust_cyg_profile:func_entry", "furrow_calls:*"},
    {"lttng_ust_cyg_profile_fast:func_entry", "furrow_calls:*"}};

/// Without the contexts.
std::vector<std::string> fields_read_by(const std::string& filter) {
    const std::string bytecode = filter.empty() ? "" : filter::compile(filter);
    const filter::Program program = filter::Program::check(bytecode).value_or(filter::Program());
    std::vector<std::string> fields;
    for (size_t number = 0; number < program.reference_count(); ++number) {
        if (const filter::Reference reference = program.reference(number);
            reference.scope == filter::Scope::payload)
            fields.emplace_back(reference.name);
    }
    return fields;
}

bool reads_only(const std::string& filter, const Names& fields) {
    return std::ranges::all_of(fields_read_by(filter), [&](std::string_view field) {
        return std::ranges::count(fields, field) != 0;
    });
}

void imply(std::vector<Rule>& implied, std::string_view pattern, const Rule& cause) {
    const Rule rule{
        .pattern = std::string(pattern), .exclusions = cause.exclusions, .enabled = cause.enabled};
    if (std::ranges::count(implied, rule) == 0) implied.push_back(rule);
}

void keep_pairs(std::vector<Rule>& implied, const Rule& rule) {
    for (const auto& [events, opening_fields] : closings) {
        for (const std::string_view event : events) {
            if (rule.matches_name(event) && rule.matches_level(default_level) &&
                reads_only(rule.filter, opening_fields))
                imply(implied, event, rule);
        }
    }
}

void add_companions(std::vector<Rule>& implied, const Rule& rule, bool tells_threads) {
    // A wildcard for all events selects them anyway, as far as its filter and its level allow.
    if (rule.pattern.starts_with('*')) return;
    for (const auto& [event, pattern] : companions) {
        if (!rule.matches_name(event)) continue;
        Rule cause = rule;
        // A sampled allocation stands for malloc(), so the filter is for it too.
        if (constexpr const char* sampled = "furrow_memory:sampled";
            pattern == "furrow_memory:*" && !rule.filter.empty()) {
            implied.emplace_back(rule).pattern = sampled;
            cause.exclusions.emplace_back(sampled);
        }
        imply(implied, pattern, cause);
        if (!tells_threads) continue;
        for (const char* each : {"furrow_process:*", "lttng_ust_statedump:*", "lttng_ust_lib:*"})
            imply(implied, each, rule);
    }
}

}  // namespace

bool is_furrows_own(std::string_view event) {
    return std::ranges::any_of(own_providers,
                               [event](std::string_view each) { return event.starts_with(each); });
}

bool reads_field(const std::string& filter, std::string_view field) {
    return std::ranges::count(fields_read_by(filter), field) != 0;
}

std::vector<Rule> rules_in_effect(const Channel& channel, const Definition& session) {
    const auto has = [&](const char* context) { return std::ranges::count(channel.contexts, context) != 0; };
    // As below, the rule only has the collector declare the events.
    if (channel.is_for_samples()) return {{.pattern = "furrow_profile:*", .enabled = false}};
    const bool tells_threads = session.is_native && has("vtid");
    std::vector<Rule> rules = channel.rules;
    std::vector<Rule> implied;
    for (Rule& rule : rules) {
        if (session.is_native && !rule.filter.empty()) keep_pairs(implied, rule);
        if (session.is_native) add_companions(implied, rule, tells_threads);
        if (!rule.pattern.starts_with('*') || tells_threads) continue;
        // Without the ids, what becomes of a process says nothing.
        for (const std::string_view provider : own_providers) {
            if (!session.is_native || provider == "furrow_process:")
                rule.exclusions.push_back(std::string(provider) + "*");
        }
    }
    if (tells_threads && !has("procname") && !rules.empty())
        implied.push_back({.pattern = "furrow_process:thread_name",
                           .exclusions = rules[0].exclusions,
                           .enabled = std::ranges::any_of(rules, &Rule::enabled)});
    if (session.profile_rate != 0 && channel.is_for_tracepoints() &&
        channel.name == std::ranges::find_if(session.channels, &Channel::is_for_tracepoints)->name) {
        for (const char* each :
             {"furrow_profile:*", "furrow_process:*", "lttng_ust_statedump:*", "lttng_ust_lib:*"})
            imply(implied, each, {.pattern = each});
    }
    // These go wherever a scope's own events do. The rule only has the collector declare them.
    if (!session.is_trigger) implied.push_back({.pattern = "furrow_scope:*", .enabled = false});
    rules.insert(rules.end(), implied.begin(), implied.end());
    return rules;
}

}  // namespace furrow::session
