/* A rule for the loggers of Log4j 2. A new one selects them all. */
#ifndef FURROW_LTTNG_EVENT_RULE_LOG4J2_LOGGING_H
#define FURROW_LTTNG_EVENT_RULE_LOG4J2_LOGGING_H

#include <lttng/event-rule/event-rule.h>
#include <lttng/event.h>
#include <lttng/log-level-rule.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_event_rule* lttng_event_rule_log4j2_logging_create(void);

/* The rule copies these. The filter is checked when the trigger is registered. */
enum lttng_event_rule_status lttng_event_rule_log4j2_logging_set_name_pattern(struct lttng_event_rule* rule,
                                                                              const char* pattern);
enum lttng_event_rule_status lttng_event_rule_log4j2_logging_get_name_pattern(
    const struct lttng_event_rule* rule, const char** pattern);
enum lttng_event_rule_status lttng_event_rule_log4j2_logging_set_filter(struct lttng_event_rule* rule,
                                                                        const char* filter);
enum lttng_event_rule_status lttng_event_rule_log4j2_logging_get_filter(const struct lttng_event_rule* rule,
                                                                        const char** filter);
enum lttng_event_rule_status lttng_event_rule_log4j2_logging_set_log_level_rule(
    struct lttng_event_rule* rule, const struct lttng_log_level_rule* levels);
enum lttng_event_rule_status lttng_event_rule_log4j2_logging_get_log_level_rule(
    const struct lttng_event_rule* rule, const struct lttng_log_level_rule** levels);

#ifdef __cplusplus
}
#endif

#endif
