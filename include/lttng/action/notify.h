/* Tells the channels that have subscribed to the trigger's condition. */
#ifndef FURROW_LTTNG_ACTION_NOTIFY_H
#define FURROW_LTTNG_ACTION_NOTIFY_H

#include <lttng/action/action.h>
#include <lttng/action/rate-policy.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_action* lttng_action_notify_create(void);

/* The action copies the policy. */
enum lttng_action_status lttng_action_notify_set_rate_policy(struct lttng_action* action,
                                                             const struct lttng_rate_policy* policy);
enum lttng_action_status lttng_action_notify_get_rate_policy(const struct lttng_action* action,
                                                             const struct lttng_rate_policy** policy);

#ifdef __cplusplus
}
#endif

#endif
