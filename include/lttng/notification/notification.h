/* One firing of a trigger. It owns what its getters return. */
#ifndef FURROW_LTTNG_NOTIFICATION_NOTIFICATION_H
#define FURROW_LTTNG_NOTIFICATION_NOTIFICATION_H

#include <lttng/condition/evaluation.h>
#include <lttng/trigger/trigger.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_notification;

const struct lttng_trigger* lttng_notification_get_trigger(struct lttng_notification* notification);
const struct lttng_condition* lttng_notification_get_condition(struct lttng_notification* notification);
const struct lttng_evaluation* lttng_notification_get_evaluation(struct lttng_notification* notification);
void lttng_notification_destroy(struct lttng_notification* notification);

#ifdef __cplusplus
}
#endif

#endif
