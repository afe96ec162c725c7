/* lttng_ust_tracef(3) and lttng_ust_vtracef(3): printf into the event lttng_ust_tracef:event. */
#ifndef FURROW_LTTNG_TRACEF_H
#define FURROW_LTTNG_TRACEF_H

#include <furrow/detail/sections.h>

#include "detail/messages.h"
#include "tracepoint.h"

/* Through a weak name, so that including this header does not by itself need the library. */
static void furrow_register_tracef_if_linked(void) __attribute__((__weakref__("furrow_register_tracef")));
FURROW_AT_LOAD void furrow_load_tracef(void) {
    if (furrow_register_tracef_if_linked) furrow_register_tracef_if_linked();
}

#define lttng_ust_tracef(...)                                              \
    do {                                                                   \
        if (FURROW_IS_ON(furrow_tracef_event)) furrow_tracef(__VA_ARGS__); \
    } while (0)
#define lttng_ust_vtracef(format, arguments)                                      \
    do {                                                                          \
        if (FURROW_IS_ON(furrow_tracef_event)) furrow_vtracef(format, arguments); \
    } while (0)

#if LTTNG_UST_COMPAT_API(0)
#define tracef lttng_ust_tracef
#define vtracef lttng_ust_vtracef
#endif

#endif
