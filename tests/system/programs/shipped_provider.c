#ifdef CLAIMED_VERSION
#include <lttng/ust-events.h>
#undef LTTNG_UST_PROVIDER_MAJOR
#define LTTNG_UST_PROVIDER_MAJOR CLAIMED_VERSION
#endif

#define TRACEPOINT_CREATE_PROBES
#include "shipped_events.h"
