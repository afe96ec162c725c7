/* Receives the notifications of the calling user's triggers. Threads can share a channel. */
#ifndef FURROW_LTTNG_NOTIFICATION_CHANNEL_H
#define FURROW_LTTNG_NOTIFICATION_CHANNEL_H

#include <lttng/endpoint.h>
#include <lttng/notification/notification.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_notification_channel;

enum lttng_notification_channel_status {
    LTTNG_NOTIFICATION_CHANNEL_STATUS_NOTIFICATIONS_DROPPED = 1,
    LTTNG_NOTIFICATION_CHANNEL_STATUS_INTERRUPTED = 2,
    LTTNG_NOTIFICATION_CHANNEL_STATUS_OK = 0,
    LTTNG_NOTIFICATION_CHANNEL_STATUS_ERROR = -1,
    LTTNG_NOTIFICATION_CHANNEL_STATUS_CLOSED = -2,
    LTTNG_NOTIFICATION_CHANNEL_STATUS_ALREADY_SUBSCRIBED = -3,
    LTTNG_NOTIFICATION_CHANNEL_STATUS_UNKNOWN_CONDITION = -4,
    LTTNG_NOTIFICATION_CHANNEL_STATUS_INVALID = -5,
    LTTNG_NOTIFICATION_CHANNEL_STATUS_UNSUPPORTED_VERSION = -6,
};

struct lttng_notification_channel* lttng_notification_channel_create(struct lttng_endpoint* endpoint);
void lttng_notification_channel_destroy(struct lttng_notification_channel* channel);

/* To all triggers that have an equal condition and the action `notify`, including later ones. */
enum lttng_notification_channel_status lttng_notification_channel_subscribe(
    struct lttng_notification_channel* channel, const struct lttng_condition* condition);
enum lttng_notification_channel_status lttng_notification_channel_unsubscribe(
    struct lttng_notification_channel* channel, const struct lttng_condition* condition);

/* Waits for one, or for a signal. The caller destroys it. A channel is CLOSED when lttng-sessiond has ended.
 */
enum lttng_notification_channel_status lttng_notification_channel_get_next_notification(
    struct lttng_notification_channel* channel, struct lttng_notification** notification);
enum lttng_notification_channel_status lttng_notification_channel_has_pending_notification(
    struct lttng_notification_channel* channel, bool* is_pending);

#ifdef __cplusplus
}
#endif

#endif
