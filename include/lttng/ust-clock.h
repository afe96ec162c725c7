/* For a clock plug-in: a library that LTTNG_UST_CLOCK_PLUGIN names, whose lttng_ust_clock_plugin_init() sets
 * the functions and then enables them. Each call returns 0, or a negative errno value. */
#ifndef FURROW_LTTNG_UST_CLOCK_H
#define FURROW_LTTNG_UST_CLOCK_H

#include <furrow/detail/abi.h>

/* With its null byte. */
#define LTTNG_UST_UUID_STR_LEN 37

/* The time in cycles. Any thread or signal handler may call it, and it must never step back. */
typedef uint64_t (*lttng_ust_clock_read64_function)(void);
/* Cycles in a second. */
typedef uint64_t (*lttng_ust_clock_freq_function)(void);
/* Optional. Returns 0 if it has written one. */
typedef int (*lttng_ust_clock_uuid_function)(char* uuid);
typedef const char* (*lttng_ust_clock_name_function)(void);
typedef const char* (*lttng_ust_clock_description_function)(void);

FURROW_API int lttng_ust_trace_clock_set_read64_cb(lttng_ust_clock_read64_function function);
FURROW_API int lttng_ust_trace_clock_set_freq_cb(lttng_ust_clock_freq_function function);
FURROW_API int lttng_ust_trace_clock_set_uuid_cb(lttng_ust_clock_uuid_function function);
FURROW_API int lttng_ust_trace_clock_set_name_cb(lttng_ust_clock_name_function function);
FURROW_API int lttng_ust_trace_clock_set_description_cb(lttng_ust_clock_description_function function);
FURROW_API int lttng_ust_enable_trace_clock_override(void);

/* Those of the plug-in once it is enabled; before, those of CLOCK_MONOTONIC. */
FURROW_API int lttng_ust_trace_clock_get_read64_cb(lttng_ust_clock_read64_function* function);
FURROW_API int lttng_ust_trace_clock_get_freq_cb(lttng_ust_clock_freq_function* function);
FURROW_API int lttng_ust_trace_clock_get_uuid_cb(lttng_ust_clock_uuid_function* function);
FURROW_API int lttng_ust_trace_clock_get_name_cb(lttng_ust_clock_name_function* function);
FURROW_API int lttng_ust_trace_clock_get_description_cb(lttng_ust_clock_description_function* function);

#endif
