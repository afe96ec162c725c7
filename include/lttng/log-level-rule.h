/* Which levels an event rule takes, by the numbers of the rule's domain. */
#ifndef FURROW_LTTNG_LOG_LEVEL_RULE_H
#define FURROW_LTTNG_LOG_LEVEL_RULE_H

#include <lttng/constant.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_log_level_rule;

enum lttng_log_level_rule_type {
    LTTNG_LOG_LEVEL_RULE_TYPE_UNKNOWN = -1,
    LTTNG_LOG_LEVEL_RULE_TYPE_EXACTLY = 0,
    LTTNG_LOG_LEVEL_RULE_TYPE_AT_LEAST_AS_SEVERE_AS = 1,
};

enum lttng_log_level_rule_status {
    LTTNG_LOG_LEVEL_RULE_STATUS_OK = 0,
    LTTNG_LOG_LEVEL_RULE_STATUS_ERROR = -1,
    LTTNG_LOG_LEVEL_RULE_STATUS_INVALID = -3,
};

struct lttng_log_level_rule* lttng_log_level_rule_exactly_create(int level);
struct lttng_log_level_rule* lttng_log_level_rule_at_least_as_severe_as_create(int level);
void lttng_log_level_rule_destroy(struct lttng_log_level_rule* rule);

enum lttng_log_level_rule_type lttng_log_level_rule_get_type(const struct lttng_log_level_rule* rule);
enum lttng_log_level_rule_status lttng_log_level_rule_exactly_get_level(
    const struct lttng_log_level_rule* rule, int* level);
enum lttng_log_level_rule_status lttng_log_level_rule_at_least_as_severe_as_get_level(
    const struct lttng_log_level_rule* rule, int* level);

#ifdef __cplusplus
}
#endif

#endif
