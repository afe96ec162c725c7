/* A rule for tracepoints. A new one selects them all. */
#ifndef FURROW_LTTNG_EVENT_RULE_USER_TRACEPOINT_H
#define FURROW_LTTNG_EVENT_RULE_USER_TRACEPOINT_H

#include <lttng/event-rule/event-rule.h>
#include <lttng/event.h>
#include <lttng/log-level-rule.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_event_rule* lttng_event_rule_user_tracepoint_create(void);

/* The rule copies these. The filter is checked when the trigger is registered. */
enum lttng_event_rule_status lttng_event_rule_user_tracepoint_set_name_pattern(struct lttng_event_rule* rule,
                                                                               const char* pattern);
enum lttng_event_rule_status lttng_event_rule_user_tracepoint_get_name_pattern(
    const struct lttng_event_rule* rule, const char** pattern);
enum lttng_event_rule_status lttng_event_rule_user_tracepoint_set_filter(struct lttng_event_rule* rule,
                                                                         const char* filter);
enum lttng_event_rule_status lttng_event_rule_user_tracepoint_get_filter(const struct lttng_event_rule* rule,
                                                                         const char** filter);
enum lttng_event_rule_status lttng_event_rule_user_tracepoint_set_log_level_rule(
    struct lttng_event_rule* rule, const struct lttng_log_level_rule* levels);
enum lttng_event_rule_status lttng_event_rule_user_tracepoint_get_log_level_rule(
    const struct lttng_event_rule* rule, const struct lttng_log_level_rule** levels);

enum lttng_event_rule_status lttng_event_rule_user_tracepoint_add_name_pattern_exclusion(
    struct lttng_event_rule* rule, const char* pattern);
enum lttng_event_rule_status lttng_event_rule_user_tracepoint_get_name_pattern_exclusion_count(
    const struct lttng_event_rule* rule, unsigned int* count);
enum lttng_event_rule_status lttng_event_rule_user_tracepoint_get_name_pattern_exclusion_at_index(
    const struct lttng_event_rule* rule, unsigned int index, const char** pattern);

#ifdef __cplusplus
}
#endif

#endif
