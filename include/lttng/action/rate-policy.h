/* At which matches an action runs. A count cannot be 0. */
#ifndef FURROW_LTTNG_ACTION_RATE_POLICY_H
#define FURROW_LTTNG_ACTION_RATE_POLICY_H

#include <lttng/constant.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_rate_policy;

enum lttng_rate_policy_status {
    LTTNG_RATE_POLICY_STATUS_OK = 0,
    LTTNG_RATE_POLICY_STATUS_ERROR = -1,
    LTTNG_RATE_POLICY_STATUS_UNKNOWN = -2,
    LTTNG_RATE_POLICY_STATUS_INVALID = -3,
    LTTNG_RATE_POLICY_STATUS_UNSET = -4,
    LTTNG_RATE_POLICY_STATUS_UNSUPPORTED = -5,
    LTTNG_RATE_POLICY_STATUS_PERMISSION_DENIED = -6,
};

enum lttng_rate_policy_type {
    LTTNG_RATE_POLICY_TYPE_UNKNOWN = -1,
    LTTNG_RATE_POLICY_TYPE_EVERY_N = 0,
    LTTNG_RATE_POLICY_TYPE_ONCE_AFTER_N = 1,
};

struct lttng_rate_policy* lttng_rate_policy_every_n_create(uint64_t count);
struct lttng_rate_policy* lttng_rate_policy_once_after_n_create(uint64_t count);
void lttng_rate_policy_destroy(struct lttng_rate_policy* policy);

enum lttng_rate_policy_type lttng_rate_policy_get_type(const struct lttng_rate_policy* policy);
enum lttng_rate_policy_status lttng_rate_policy_every_n_get_interval(const struct lttng_rate_policy* policy,
                                                                     uint64_t* count);
enum lttng_rate_policy_status lttng_rate_policy_once_after_n_get_threshold(
    const struct lttng_rate_policy* policy, uint64_t* count);

#ifdef __cplusplus
}
#endif

#endif
