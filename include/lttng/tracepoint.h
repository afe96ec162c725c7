/* LTTng-UST's tracepoints, as lttng-ust(3) describes them, on Furrow's runtime.
 *
 * No include guard: a source file may ask for definitions between two provider headers. As with LTTng, the
 * request then holds for the rest of the file. */
#include "detail/call_sites.h"

#if defined(LTTNG_UST_TRACEPOINT_DEFINE) || (LTTNG_UST_COMPAT_API(0) && defined(TRACEPOINT_DEFINE))
#include "detail/definitions.h"

#undef FURROW_LTTNG_DEFINE
#if defined(LTTNG_UST_TRACEPOINT_PROBE_DYNAMIC_LINKAGE) || \
    (LTTNG_UST_COMPAT_API(0) && defined(TRACEPOINT_PROBE_DYNAMIC_LINKAGE))
#define FURROW_LTTNG_DEFINE FURROW_LTTNG_DEFINE_LOOSE
#else
#define FURROW_LTTNG_DEFINE FURROW_LTTNG_DEFINE_LINKED
#endif
#endif
