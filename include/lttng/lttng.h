/* The control interface of LTTng 2.13, for Furrow's sessions. Link with `pkg-config --libs lttng-ctl`. */
#ifndef FURROW_LTTNG_LTTNG_H
#define FURROW_LTTNG_LTTNG_H

#include <lttng/action/action.h>
#include <lttng/action/list.h>
#include <lttng/action/notify.h>
#include <lttng/action/path.h>
#include <lttng/action/rate-policy.h>
#include <lttng/action/rotate-session.h>
#include <lttng/action/snapshot-session.h>
#include <lttng/action/start-session.h>
#include <lttng/action/stop-session.h>
#include <lttng/channel.h>
#include <lttng/clear-handle.h>
#include <lttng/clear.h>
#include <lttng/condition/buffer-usage.h>
#include <lttng/condition/condition.h>
#include <lttng/condition/evaluation.h>
#include <lttng/condition/event-rule-matches.h>
#include <lttng/condition/session-consumed-size.h>
#include <lttng/condition/session-rotation.h>
#include <lttng/constant.h>
#include <lttng/destruction-handle.h>
#include <lttng/domain.h>
#include <lttng/endpoint.h>
#include <lttng/error-query.h>
#include <lttng/event-expr.h>
#include <lttng/event-field-value.h>
#include <lttng/event-rule/event-rule.h>
#include <lttng/event-rule/jul-logging.h>
#include <lttng/event-rule/log4j-logging.h>
#include <lttng/event-rule/log4j2-logging.h>
#include <lttng/event-rule/python-logging.h>
#include <lttng/event-rule/user-tracepoint.h>
#include <lttng/event.h>
#include <lttng/handle.h>
#include <lttng/health.h>
#include <lttng/load.h>
#include <lttng/location.h>
#include <lttng/log-level-rule.h>
#include <lttng/lttng-error.h>
#include <lttng/notification/channel.h>
#include <lttng/notification/notification.h>
#include <lttng/rotation.h>
#include <lttng/save.h>
#include <lttng/session-descriptor.h>
#include <lttng/session.h>
#include <lttng/snapshot.h>
#include <lttng/tracker.h>
#include <lttng/trigger/trigger.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sessions need no daemon. It is 1 if the installation's `furrow` runs and can use the run directory. */
int lttng_session_daemon_alive(void);

/* For the sessions that root creates from now on. */
int lttng_set_tracing_group(const char* name);

/* Running programs have applied the change when these return, and after a stop the trace is complete. */
int lttng_start_tracing(const char* session_name);
int lttng_stop_tracing(const char* session_name);
int lttng_stop_tracing_no_wait(const char* session_name);

/* 0 for a stopped session, and LTTNG_ERR_SESSION_STARTED otherwise. */
int lttng_data_pending(const char* session_name);

/* Only before the session's first start. */
int lttng_set_consumer_url(struct lttng_handle* handle, const char* control_url, const char* data_url);

/* The last is the former name of the first. */
int lttng_regenerate_metadata(const char* session_name);
int lttng_regenerate_statedump(const char* session_name);
int lttng_metadata_regenerate(const char* session_name);

#ifdef __cplusplus
}
#endif

#endif
