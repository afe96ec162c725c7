#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER load
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "load_events.h"

#if !defined(LOAD_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LOAD_EVENTS_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(load, item,
    LTTNG_UST_TP_ARGS(long, number, int, writer, const char*, text),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(long, number, number)
        lttng_ust_field_integer(int, writer, writer)
        lttng_ust_field_string(text, text)
        lttng_ust_field_integer_nowrite(int, digit, number % 10)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(load, item, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(load, mark,
    LTTNG_UST_TP_ARGS(long, value),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(long, value, value)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(load, mark, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
