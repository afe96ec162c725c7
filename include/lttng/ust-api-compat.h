/* Which generations of LTTng-UST's names exist: 0 is `tracepoint()`, 1 is `lttng_ust_tracepoint()`. */
#ifndef FURROW_LTTNG_UST_API_COMPAT_H
#define FURROW_LTTNG_UST_API_COMPAT_H

#ifndef LTTNG_UST_COMPAT_API_VERSION
#define LTTNG_UST_COMPAT_API_VERSION 0
#endif

#define LTTNG_UST_COMPAT_API(major) (LTTNG_UST_COMPAT_API_VERSION <= (major))

#endif
