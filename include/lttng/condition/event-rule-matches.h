/* A program has written an event that a rule selects. */
#ifndef FURROW_LTTNG_CONDITION_EVENT_RULE_MATCHES_H
#define FURROW_LTTNG_CONDITION_EVENT_RULE_MATCHES_H

#include <lttng/condition/evaluation.h>
#include <lttng/event-expr.h>
#include <lttng/event-field-value.h>
#include <lttng/event-rule/event-rule.h>

#ifdef __cplusplus
extern "C" {
#endif

enum lttng_evaluation_event_rule_matches_status {
    LTTNG_EVALUATION_EVENT_RULE_MATCHES_STATUS_NONE = 1,
    LTTNG_EVALUATION_EVENT_RULE_MATCHES_STATUS_OK = 0,
    LTTNG_EVALUATION_EVENT_RULE_MATCHES_STATUS_INVALID = -1,
};

/* The condition takes a reference of its own to the rule. */
struct lttng_condition* lttng_condition_event_rule_matches_create(struct lttng_event_rule* rule);
enum lttng_condition_status lttng_condition_event_rule_matches_get_rule(
    const struct lttng_condition* condition, const struct lttng_event_rule** rule);

/* The condition takes the expression over. */
enum lttng_condition_status lttng_condition_event_rule_matches_append_capture_descriptor(
    struct lttng_condition* condition, struct lttng_event_expr* expression);
enum lttng_condition_status lttng_condition_event_rule_matches_get_capture_descriptor_count(
    const struct lttng_condition* condition, unsigned int* count);
const struct lttng_event_expr* lttng_condition_event_rule_matches_get_capture_descriptor_at_index(
    const struct lttng_condition* condition, unsigned int index);

/* An array with an element for each capture. NONE if the condition has no captures. */
enum lttng_evaluation_event_rule_matches_status lttng_evaluation_event_rule_matches_get_captured_values(
    const struct lttng_evaluation* evaluation, const struct lttng_event_field_value** values);

#ifdef __cplusplus
}
#endif

#endif
