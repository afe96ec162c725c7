/* Starts a session, which need not exist yet. */
#ifndef FURROW_LTTNG_ACTION_START_SESSION_H
#define FURROW_LTTNG_ACTION_START_SESSION_H

#include <lttng/action/action.h>
#include <lttng/action/rate-policy.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_action* lttng_action_start_session_create(void);

/* The action copies the policy. */
enum lttng_action_status lttng_action_start_session_set_rate_policy(struct lttng_action* action,
                                                                    const struct lttng_rate_policy* policy);
enum lttng_action_status lttng_action_start_session_get_rate_policy(const struct lttng_action* action,
                                                                    const struct lttng_rate_policy** policy);

enum lttng_action_status lttng_action_start_session_set_session_name(struct lttng_action* action,
                                                                     const char* name);
enum lttng_action_status lttng_action_start_session_get_session_name(const struct lttng_action* action,
                                                                     const char** name);

#ifdef __cplusplus
}
#endif

#endif
