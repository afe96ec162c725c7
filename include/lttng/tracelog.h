/* lttng_ust_tracelog(3) and lttng_ust_vtracelog(3): printf with a log level and the place in the source. */
#ifndef FURROW_LTTNG_TRACELOG_H
#define FURROW_LTTNG_TRACELOG_H

#include <furrow/detail/sections.h>

#include "detail/messages.h"
#include "tracepoint.h"

/* Through a weak name, so that including this header does not by itself need the library. */
static void furrow_register_tracelog_if_linked(void) __attribute__((__weakref__("furrow_register_tracelog")));
FURROW_AT_LOAD void furrow_load_tracelog(void) {
    if (furrow_register_tracelog_if_linked) furrow_register_tracelog_if_linked();
}

/* A level out of range counts as the least severe. */
FURROW_INLINE const struct furrow_event* furrow_tracelog_event(unsigned furrow_rank) {
    return &furrow_tracelog_events[furrow_rank < FURROW_TRACELOG_LEVELS ? furrow_rank
                                                                        : FURROW_TRACELOG_LEVELS - 1];
}

#define FURROW_LTTNG_LOG(function, level, ...)                                                             \
    do {                                                                                                   \
        const struct furrow_event* const furrow_log = furrow_tracelog_event(FURROW_CAST(unsigned, level)); \
        if (FURROW_IS_ON(*furrow_log)) function(furrow_log, __FILE__, __LINE__, __func__, __VA_ARGS__);    \
    } while (0)
#define lttng_ust_tracelog(level, ...) FURROW_LTTNG_LOG(furrow_tracelog, level, __VA_ARGS__)
#define lttng_ust_vtracelog(level, format, arguments) \
    FURROW_LTTNG_LOG(furrow_vtracelog, level, format, arguments)

#if LTTNG_UST_COMPAT_API(0)
#define tracelog lttng_ust_tracelog
#define vtracelog lttng_ust_vtracelog
#endif

#endif
