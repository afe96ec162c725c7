#ifndef FURROW_LTTNG_UST_THREAD_H
#define FURROW_LTTNG_UST_THREAD_H

#include <furrow/detail/abi.h>

/* Does the work of a thread's first event ahead of it. Furrow needs no such call, even for signal handlers.
 */
FURROW_API void lttng_ust_init_thread(void);

#endif
