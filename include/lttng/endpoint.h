/* Where notifications and errors come from. Both stand for the calling user's run directory. */
#ifndef FURROW_LTTNG_ENDPOINT_H
#define FURROW_LTTNG_ENDPOINT_H

#include <lttng/constant.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_endpoint;

extern struct lttng_endpoint* lttng_session_daemon_notification_endpoint;
extern struct lttng_endpoint* lttng_session_daemon_command_endpoint;

#ifdef __cplusplus
}
#endif

#endif
