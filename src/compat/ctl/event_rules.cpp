// <lttng/event-rule/*.h> and <lttng/log-level-rule.h>.

#include "compat/ctl/trigger_objects.hpp"
#include "session/model/logging.hpp"

using namespace furrow;
using namespace furrow::ctl;

namespace furrow::ctl {

session::Rule model_of(const lttng_event_rule& rule) {
    session::LoggerChoice wanted{.pattern = rule.pattern, .filter = rule.filter, .domain = rule.type};
    if (rule.levels) {
        wanted.test = rule.levels->type == LTTNG_LOG_LEVEL_RULE_TYPE_EXACTLY ? session::LevelTest::exactly
                                                                             : session::LevelTest::at_least;
        wanted.level = rule.levels->level;
    }
    return session::rule_for(wanted, rule.exclusions);
}

Reference<lttng_event_rule> object_of(const session::Rule& rule) {
    Reference<lttng_event_rule> object(
        new lttng_event_rule{{}, rule.domain(), rule.name(), rule.typed_filter(), {}, rule.exclusions});
    if (const session::LevelTest test = rule.level_test(); test != session::LevelTest::any)
        object->levels = {test == session::LevelTest::exactly
                              ? LTTNG_LOG_LEVEL_RULE_TYPE_EXACTLY
                              : LTTNG_LOG_LEVEL_RULE_TYPE_AT_LEAST_AS_SEVERE_AS,
                          rule.level()};
    return object;
}

}  // namespace furrow::ctl

namespace {

lttng_log_level_rule_status get_level(const lttng_log_level_rule* rule, lttng_log_level_rule_type type,
                                      int* level) {
    return status_of<lttng_log_level_rule_status>([&] { needed(level) = of_type(rule, type).level; });
}

void set_levels(lttng_event_rule& rule, const lttng_log_level_rule& levels) {
    require(rule.type != session::Domain::user ||
            (levels.level >= 0 && levels.level <= session::least_severe_level));
    rule.levels = levels;
}

}  // namespace

lttng_log_level_rule* lttng_log_level_rule_exactly_create(int level) {
    return new (std::nothrow) lttng_log_level_rule{LTTNG_LOG_LEVEL_RULE_TYPE_EXACTLY, level};
}

lttng_log_level_rule* lttng_log_level_rule_at_least_as_severe_as_create(int level) {
    return new (std::nothrow) lttng_log_level_rule{LTTNG_LOG_LEVEL_RULE_TYPE_AT_LEAST_AS_SEVERE_AS, level};
}

void lttng_log_level_rule_destroy(lttng_log_level_rule* rule) { delete rule; }

lttng_log_level_rule_type lttng_log_level_rule_get_type(const lttng_log_level_rule* rule) {
    return rule != nullptr ? rule->type : LTTNG_LOG_LEVEL_RULE_TYPE_UNKNOWN;
}

lttng_log_level_rule_status lttng_log_level_rule_exactly_get_level(const lttng_log_level_rule* rule,
                                                                   int* level) {
    return get_level(rule, LTTNG_LOG_LEVEL_RULE_TYPE_EXACTLY, level);
}

lttng_log_level_rule_status lttng_log_level_rule_at_least_as_severe_as_get_level(
    const lttng_log_level_rule* rule, int* level) {
    return get_level(rule, LTTNG_LOG_LEVEL_RULE_TYPE_AT_LEAST_AS_SEVERE_AS, level);
}

lttng_event_rule_type lttng_event_rule_get_type(const lttng_event_rule* rule) {
    return rule != nullptr ? static_cast<lttng_event_rule_type>(session::facts_of(rule->type).rule_type)
                           : LTTNG_EVENT_RULE_TYPE_UNKNOWN;
}

void lttng_event_rule_destroy(lttng_event_rule* rule) { Release()(rule); }

#define FURROW_DEFINE_RULE(name, domain)                                                             \
    lttng_event_rule* lttng_event_rule_##name##_create() {                                           \
        return new (std::nothrow) lttng_event_rule{{}, domain};                                      \
    }                                                                                                \
    lttng_event_rule_status lttng_event_rule_##name##_set_name_pattern(lttng_event_rule* rule,       \
                                                                       const char* pattern) {        \
        return status_of<lttng_event_rule_status>(                                                   \
            [&] { of_type(rule, domain).pattern = filled_text(pattern); });                          \
    }                                                                                                \
    lttng_event_rule_status lttng_event_rule_##name##_get_name_pattern(const lttng_event_rule* rule, \
                                                                       const char** pattern) {       \
        return status_of<lttng_event_rule_status>(                                                   \
            [&] { return give_text(of_type(rule, domain).pattern, pattern); });                      \
    }                                                                                                \
    lttng_event_rule_status lttng_event_rule_##name##_set_filter(lttng_event_rule* rule,             \
                                                                 const char* filter) {               \
        return status_of<lttng_event_rule_status>(                                                   \
            [&] { of_type(rule, domain).filter = filled_text(filter); });                            \
    }                                                                                                \
    lttng_event_rule_status lttng_event_rule_##name##_get_filter(const lttng_event_rule* rule,       \
                                                                 const char** filter) {              \
        return status_of<lttng_event_rule_status>(                                                   \
            [&] { return give_text(of_type(rule, domain).filter, filter); });                        \
    }                                                                                                \
    lttng_event_rule_status lttng_event_rule_##name##_set_log_level_rule(                            \
        lttng_event_rule* rule, const lttng_log_level_rule* levels) {                                \
        return status_of<lttng_event_rule_status>(                                                   \
            [&] { set_levels(of_type(rule, domain), needed(levels)); });                             \
    }                                                                                                \
    lttng_event_rule_status lttng_event_rule_##name##_get_log_level_rule(                            \
        const lttng_event_rule* rule, const lttng_log_level_rule** levels) {                         \
        return status_of<lttng_event_rule_status>([&] {                                              \
            const auto& own = of_type(rule, domain).levels;                                          \
            return (needed(levels) = own ? &*own : nullptr) != nullptr;                              \
        });                                                                                          \
    }

FURROW_DEFINE_RULE(user_tracepoint, session::Domain::user)
FURROW_DEFINE_RULE(python_logging, session::Domain::python)
FURROW_DEFINE_RULE(jul_logging, session::Domain::jul)
FURROW_DEFINE_RULE(log4j_logging, session::Domain::log4j)
FURROW_DEFINE_RULE(log4j2_logging, session::Domain::log4j2)

lttng_event_rule_status lttng_event_rule_user_tracepoint_add_name_pattern_exclusion(lttng_event_rule* rule,
                                                                                    const char* pattern) {
    return status_of<lttng_event_rule_status>(
        [&] { of_type(rule, session::Domain::user).exclusions.push_back(filled_text(pattern)); });
}

lttng_event_rule_status lttng_event_rule_user_tracepoint_get_name_pattern_exclusion_count(
    const lttng_event_rule* rule, unsigned int* count) {
    return status_of<lttng_event_rule_status>(
        [&] { needed(count) = of_type(rule, session::Domain::user).exclusions.size(); });
}

lttng_event_rule_status lttng_event_rule_user_tracepoint_get_name_pattern_exclusion_at_index(
    const lttng_event_rule* rule, unsigned int index, const char** pattern) {
    return status_of<lttng_event_rule_status>([&] {
        require(index < of_type(rule, session::Domain::user).exclusions.size());
        give_text(rule->exclusions[index], pattern);
    });
}
