#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER trap
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "trap_events.h"

#if !defined(TRAP_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define TRAP_EVENTS_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(trap, bytes,
    LTTNG_UST_TP_ARGS(const char*, first, size_t, count),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_sequence(char, bytes, first, size_t, count)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
