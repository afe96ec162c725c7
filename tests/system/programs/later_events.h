#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER later
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "later_events.h"

#if !defined(LATER_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LATER_EVENTS_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(later, blobs,
    LTTNG_UST_TP_ARGS(const uint8_t*, bytes),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_fixed_length_blob(fixed, bytes, 2, "image/png")
        lttng_ust_field_variable_length_blob(a, bytes, unsigned, 1, "text/plain")
        lttng_ust_field_variable_length_blob(b, bytes, unsigned, 0, "text/plain")
        lttng_ust_field_variable_length_blob(c, bytes, unsigned, 0, "text/plain")
        lttng_ust_field_variable_length_blob(d, bytes, unsigned, 0, "text/plain")
        lttng_ust_field_variable_length_blob(e, bytes, unsigned, 0, "text/plain")
        lttng_ust_field_variable_length_blob(f, bytes, unsigned, 0, "text/plain")))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
