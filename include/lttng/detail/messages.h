/* The runtime's own events for printf-like messages. It declares them only in programs that use them. */
#ifndef FURROW_LTTNG_DETAIL_MESSAGES_H
#define FURROW_LTTNG_DETAIL_MESSAGES_H

#include <stdarg.h>

#include <furrow/detail/abi.h>

enum { FURROW_TRACELOG_LEVELS = 15 };
FURROW_EXTERN FURROW_VISIBLE struct furrow_event furrow_tracef_event;
FURROW_EXTERN FURROW_VISIBLE struct furrow_event furrow_tracelog_events[FURROW_TRACELOG_LEVELS];

FURROW_API void furrow_register_tracef(void);
FURROW_API void furrow_register_tracelog(void);

FURROW_API void furrow_tracef(const char* format, ...) __attribute__((__format__(__printf__, 1, 2)));
FURROW_API void furrow_vtracef(const char* format, va_list arguments)
    __attribute__((__format__(__printf__, 1, 0)));
FURROW_API void furrow_tracelog(const struct furrow_event* event, const char* file, int line,
                                const char* function, const char* format, ...)
    __attribute__((__format__(__printf__, 5, 6)));
FURROW_API void furrow_vtracelog(const struct furrow_event* event, const char* file, int line,
                                 const char* function, const char* format, va_list arguments)
    __attribute__((__format__(__printf__, 5, 0)));

#endif
