#include <lttng/tracef.h>
#include <lttng/tracelog.h>

static void both(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    lttng_ust_vtracef(format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vtracelog(TRACE_ERR, format, arguments);
    va_end(arguments);
}

int main(void) {
    tracef("%d %s", 1, "one");
    lttng_ust_tracelog(LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO, "two");
    both("%x", 255);
    tracef("%2000d", 3);
    return 0;
}
