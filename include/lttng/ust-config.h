/* LTTng-UST's optional features, which programs test for. Furrow has none of them: in particular, a
 * tracepoint is no SystemTap probe, since that would evaluate its arguments while it is disabled. */
#ifndef FURROW_LTTNG_UST_CONFIG_H
#define FURROW_LTTNG_UST_CONFIG_H

#undef LTTNG_UST_HAVE_SDT_INTEGRATION

#endif
