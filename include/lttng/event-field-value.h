/* A value that a trigger has captured. It belongs to its notification. */
#ifndef FURROW_LTTNG_EVENT_FIELD_VALUE_H
#define FURROW_LTTNG_EVENT_FIELD_VALUE_H

#include <lttng/constant.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_event_field_value;

enum lttng_event_field_value_type {
    LTTNG_EVENT_FIELD_VALUE_TYPE_UNKNOWN = -2,
    LTTNG_EVENT_FIELD_VALUE_TYPE_INVALID = -1,
    LTTNG_EVENT_FIELD_VALUE_TYPE_UNSIGNED_INT = 0,
    LTTNG_EVENT_FIELD_VALUE_TYPE_SIGNED_INT = 1,
    LTTNG_EVENT_FIELD_VALUE_TYPE_UNSIGNED_ENUM = 2,
    LTTNG_EVENT_FIELD_VALUE_TYPE_SIGNED_ENUM = 3,
    LTTNG_EVENT_FIELD_VALUE_TYPE_REAL = 4,
    LTTNG_EVENT_FIELD_VALUE_TYPE_STRING = 5,
    LTTNG_EVENT_FIELD_VALUE_TYPE_ARRAY = 6,
};

enum lttng_event_field_value_status {
    LTTNG_EVENT_FIELD_VALUE_STATUS_UNAVAILABLE = -2,
    LTTNG_EVENT_FIELD_VALUE_STATUS_INVALID = -1,
    LTTNG_EVENT_FIELD_VALUE_STATUS_OK = 0,
};

enum lttng_event_field_value_type lttng_event_field_value_get_type(
    const struct lttng_event_field_value* value);

/* The first two also give the number of an enumeration. */
enum lttng_event_field_value_status lttng_event_field_value_unsigned_int_get_value(
    const struct lttng_event_field_value* value, uint64_t* number);
enum lttng_event_field_value_status lttng_event_field_value_signed_int_get_value(
    const struct lttng_event_field_value* value, int64_t* number);
enum lttng_event_field_value_status lttng_event_field_value_real_get_value(
    const struct lttng_event_field_value* value, double* number);
enum lttng_event_field_value_status lttng_event_field_value_string_get_value(
    const struct lttng_event_field_value* value, const char** text);

/* An element is UNAVAILABLE if the event lacked the field. */
enum lttng_event_field_value_status lttng_event_field_value_array_get_length(
    const struct lttng_event_field_value* value, unsigned int* length);
enum lttng_event_field_value_status lttng_event_field_value_array_get_element_at_index(
    const struct lttng_event_field_value* value, unsigned int index,
    const struct lttng_event_field_value** element);

#ifdef __cplusplus
}
#endif

#endif
