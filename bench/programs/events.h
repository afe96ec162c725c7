#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "events.h"

#if !defined(BENCH_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BENCH_EVENTS_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(bench, small,
    LTTNG_UST_TP_ARGS(long, number),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(long, number, number)))

LTTNG_UST_TRACEPOINT_EVENT(bench, mixed,
    LTTNG_UST_TP_ARGS(long, number, int, status, const char*, path),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(long, number, number)
        lttng_ust_field_integer(int, status, status)
        lttng_ust_field_float(double, share, number * 0.25)
        lttng_ust_field_string(path, path)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
