/* Names a field that a trigger captures. A getter gives null for an expression of another type. */
#ifndef FURROW_LTTNG_EVENT_EXPR_H
#define FURROW_LTTNG_EVENT_EXPR_H

#include <lttng/constant.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_event_expr;

enum lttng_event_expr_type {
    LTTNG_EVENT_EXPR_TYPE_INVALID = -1,
    LTTNG_EVENT_EXPR_TYPE_EVENT_PAYLOAD_FIELD = 0,
    LTTNG_EVENT_EXPR_TYPE_CHANNEL_CONTEXT_FIELD = 1,
    LTTNG_EVENT_EXPR_TYPE_APP_SPECIFIC_CONTEXT_FIELD = 2,
    LTTNG_EVENT_EXPR_TYPE_ARRAY_FIELD_ELEMENT = 3,
};

enum lttng_event_expr_status {
    LTTNG_EVENT_EXPR_STATUS_INVALID = -1,
    LTTNG_EVENT_EXPR_STATUS_OK = 0,
};

struct lttng_event_expr* lttng_event_expr_event_payload_field_create(const char* name);
struct lttng_event_expr* lttng_event_expr_channel_context_field_create(const char* name);
struct lttng_event_expr* lttng_event_expr_app_specific_context_field_create(const char* provider,
                                                                            const char* name);
/* The element takes the array's expression over. */
struct lttng_event_expr* lttng_event_expr_array_field_element_create(struct lttng_event_expr* array,
                                                                     unsigned int index);
void lttng_event_expr_destroy(struct lttng_event_expr* expression);

enum lttng_event_expr_type lttng_event_expr_get_type(const struct lttng_event_expr* expression);
bool lttng_event_expr_is_equal(const struct lttng_event_expr* first, const struct lttng_event_expr* second);
const char* lttng_event_expr_event_payload_field_get_name(const struct lttng_event_expr* expression);
const char* lttng_event_expr_channel_context_field_get_name(const struct lttng_event_expr* expression);
const char* lttng_event_expr_app_specific_context_field_get_provider_name(
    const struct lttng_event_expr* expression);
const char* lttng_event_expr_app_specific_context_field_get_type_name(
    const struct lttng_event_expr* expression);
const struct lttng_event_expr* lttng_event_expr_array_field_element_get_parent_expr(
    const struct lttng_event_expr* expression);
enum lttng_event_expr_status lttng_event_expr_array_field_element_get_index(
    const struct lttng_event_expr* expression, unsigned int* index);

#ifdef __cplusplus
}
#endif

#endif
