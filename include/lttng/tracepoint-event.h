/* Ends a provider header. Under LTTNG_UST_TRACEPOINT_CREATE_PROBES it reads that header twice more, with
 * other meanings for its macros. No include guard: each provider includes it. */
#include "detail/call_sites.h"

#if !defined(FURROW_LTTNG_REREADING) && (defined(LTTNG_UST_TRACEPOINT_CREATE_PROBES) || \
                                         (LTTNG_UST_COMPAT_API(0) && defined(TRACEPOINT_CREATE_PROBES)))
#include "detail/probes.h"

#define FURROW_LTTNG_REREADING
#define LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ
#if LTTNG_UST_COMPAT_API(0)
#define TRACEPOINT_HEADER_MULTI_READ
#endif

/* A provider may have an argument called `ip` stand for the caller's address. */
#undef FURROW_LTTNG_CALLER
#if defined(LTTNG_UST_TP_IP_PARAM) || (LTTNG_UST_COMPAT_API(0) && defined(TP_IP_PARAM))
#define FURROW_LTTNG_CALLER ((const void*)ip)
#else
#define FURROW_LTTNG_CALLER furrow_caller
#endif

/* The new name goes before the old, and is used up, so that providers of both kinds can share a file. */
#undef FURROW_LTTNG_HEADER
#ifdef LTTNG_UST_TRACEPOINT_INCLUDE
#define FURROW_LTTNG_HEADER LTTNG_UST_TRACEPOINT_INCLUDE
#else
#define FURROW_LTTNG_HEADER TRACEPOINT_INCLUDE
#endif

/* An event cannot know what its class, its log level or the first reading has declared. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wredundant-decls"

#undef FURROW_LTTNG_PASS
#define FURROW_LTTNG_PASS FURROW_LTTNG_TYPES_
#include FURROW_LTTNG_HEADER

#undef FURROW_LTTNG_PASS
#define FURROW_LTTNG_PASS FURROW_LTTNG_PROBES_
#include FURROW_LTTNG_HEADER

#pragma GCC diagnostic pop

#undef FURROW_LTTNG_PASS
#define FURROW_LTTNG_PASS FURROW_LTTNG_SITES_
#undef LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ
#undef TRACEPOINT_HEADER_MULTI_READ
#undef FURROW_LTTNG_REREADING
#endif

#ifndef FURROW_LTTNG_REREADING
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#endif
