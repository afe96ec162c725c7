/* The fullest buffer of a channel has come to a threshold. It is looked at with the channel's monitor timer.
 */
#ifndef FURROW_LTTNG_CONDITION_BUFFER_USAGE_H
#define FURROW_LTTNG_CONDITION_BUFFER_USAGE_H

#include <lttng/condition/evaluation.h>
#include <lttng/domain.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_condition* lttng_condition_buffer_usage_high_create(void);
struct lttng_condition* lttng_condition_buffer_usage_low_create(void);

enum lttng_condition_status lttng_condition_buffer_usage_set_session_name(struct lttng_condition* condition,
                                                                          const char* name);
enum lttng_condition_status lttng_condition_buffer_usage_get_session_name(
    const struct lttng_condition* condition, const char** name);
enum lttng_condition_status lttng_condition_buffer_usage_set_channel_name(struct lttng_condition* condition,
                                                                          const char* name);
enum lttng_condition_status lttng_condition_buffer_usage_get_channel_name(
    const struct lttng_condition* condition, const char** name);
enum lttng_condition_status lttng_condition_buffer_usage_set_domain_type(struct lttng_condition* condition,
                                                                         enum lttng_domain_type domain);
enum lttng_condition_status lttng_condition_buffer_usage_get_domain_type(
    const struct lttng_condition* condition, enum lttng_domain_type* domain);

/* Either threshold replaces the other. A ratio is from 0 to 1. */
enum lttng_condition_status lttng_condition_buffer_usage_set_threshold(struct lttng_condition* condition,
                                                                       uint64_t bytes);
enum lttng_condition_status lttng_condition_buffer_usage_get_threshold(
    const struct lttng_condition* condition, uint64_t* bytes);
enum lttng_condition_status lttng_condition_buffer_usage_set_threshold_ratio(
    struct lttng_condition* condition, double ratio);
enum lttng_condition_status lttng_condition_buffer_usage_get_threshold_ratio(
    const struct lttng_condition* condition, double* ratio);

enum lttng_evaluation_status lttng_evaluation_buffer_usage_get_usage(
    const struct lttng_evaluation* evaluation, uint64_t* bytes);
enum lttng_evaluation_status lttng_evaluation_buffer_usage_get_usage_ratio(
    const struct lttng_evaluation* evaluation, double* ratio);

#ifdef __cplusplus
}
#endif

#endif
