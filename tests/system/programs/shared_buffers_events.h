#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER reuse
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "shared_buffers_events.h"

#if !defined(SHARED_BUFFERS_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define SHARED_BUFFERS_EVENTS_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(reuse, lttng,
    LTTNG_UST_TP_ARGS(size_t, size),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_string(first, repeated('a', size))
        lttng_ust_field_sequence_text(char, second, repeated('b', size), size_t, size)
        lttng_ust_field_string(third, repeated('c', size))
        lttng_ust_field_array(int, ones, doubled(1), 2)
        lttng_ust_field_array(int, twos, doubled(2), 2)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
