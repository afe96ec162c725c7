/* For a library that LTTNG_UST_GETCPU_PLUGIN names, to call from its lttng_ust_getcpu_plugin_init(). */
#ifndef FURROW_LTTNG_UST_GETCPU_H
#define FURROW_LTTNG_UST_GETCPU_H

#include <furrow/detail/abi.h>

/* Events get their CPU number from `function`, which any thread or signal handler may call. Returns 0. */
FURROW_API int lttng_ust_getcpu_override(int (*function)(void));

#endif
