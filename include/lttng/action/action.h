/* What a trigger does. Lists and triggers take references of their own, so an action can be destroyed once it
 * is in one. */
#ifndef FURROW_LTTNG_ACTION_ACTION_H
#define FURROW_LTTNG_ACTION_ACTION_H

#include <lttng/constant.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_action;

enum lttng_action_type {
    LTTNG_ACTION_TYPE_UNKNOWN = -1,
    LTTNG_ACTION_TYPE_NOTIFY = 0,
    LTTNG_ACTION_TYPE_START_SESSION = 1,
    LTTNG_ACTION_TYPE_STOP_SESSION = 2,
    LTTNG_ACTION_TYPE_ROTATE_SESSION = 3,
    LTTNG_ACTION_TYPE_SNAPSHOT_SESSION = 4,
    LTTNG_ACTION_TYPE_LIST = 5,
    LTTNG_ACTION_TYPE_INCREMENT_MAP_VALUE = 6,
};

enum lttng_action_status {
    LTTNG_ACTION_STATUS_OK = 0,
    LTTNG_ACTION_STATUS_ERROR = -1,
    LTTNG_ACTION_STATUS_UNKNOWN = -2,
    LTTNG_ACTION_STATUS_INVALID = -3,
    LTTNG_ACTION_STATUS_UNSET = -4,
};

enum lttng_action_type lttng_action_get_type(const struct lttng_action* action);
void lttng_action_destroy(struct lttng_action* action);

#ifdef __cplusplus
}
#endif

#endif
