/* Archives of a trace, at once or by a schedule. */
#ifndef FURROW_LTTNG_ROTATION_H
#define FURROW_LTTNG_ROTATION_H

#include <lttng/location.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_rotation_handle;
struct lttng_rotation_immediate_descriptor;
struct lttng_rotation_schedule;
struct lttng_rotation_schedules;

enum lttng_rotation_state {
    LTTNG_ROTATION_STATE_NO_ROTATION = 0,
    LTTNG_ROTATION_STATE_ONGOING = 1,
    LTTNG_ROTATION_STATE_COMPLETED = 2,
    LTTNG_ROTATION_STATE_EXPIRED = 3,
    LTTNG_ROTATION_STATE_ERROR = -1,
};

enum lttng_rotation_status {
    LTTNG_ROTATION_STATUS_OK = 0,
    LTTNG_ROTATION_STATUS_UNAVAILABLE = 1,
    LTTNG_ROTATION_STATUS_ERROR = -1,
    LTTNG_ROTATION_STATUS_INVALID = -2,
    LTTNG_ROTATION_STATUS_SCHEDULE_ALREADY_SET = -3,
    LTTNG_ROTATION_STATUS_SCHEDULE_NOT_SET = -3,
};

enum lttng_rotation_schedule_type {
    LTTNG_ROTATION_SCHEDULE_TYPE_UNKNOWN = -1,
    LTTNG_ROTATION_SCHEDULE_TYPE_SIZE_THRESHOLD = 0,
    LTTNG_ROTATION_SCHEDULE_TYPE_PERIODIC = 1,
};

/* The rotation is complete when it returns. The descriptor has no effect. */
int lttng_rotate_session(const char* session_name, struct lttng_rotation_immediate_descriptor* descriptor,
                         struct lttng_rotation_handle** rotation_handle);
enum lttng_rotation_status lttng_rotation_handle_get_state(struct lttng_rotation_handle* rotation_handle,
                                                           enum lttng_rotation_state* rotation_state);
enum lttng_rotation_status lttng_rotation_handle_get_archive_location(
    struct lttng_rotation_handle* rotation_handle, const struct lttng_trace_archive_location** location);
void lttng_rotation_handle_destroy(struct lttng_rotation_handle* rotation_handle);

enum lttng_rotation_schedule_type lttng_rotation_schedule_get_type(
    const struct lttng_rotation_schedule* schedule);
struct lttng_rotation_schedule* lttng_rotation_schedule_size_threshold_create(void);
enum lttng_rotation_status lttng_rotation_schedule_size_threshold_get_threshold(
    const struct lttng_rotation_schedule* schedule, uint64_t* size_threshold_bytes);
enum lttng_rotation_status lttng_rotation_schedule_size_threshold_set_threshold(
    struct lttng_rotation_schedule* schedule, uint64_t size_threshold_bytes);
struct lttng_rotation_schedule* lttng_rotation_schedule_periodic_create(void);
enum lttng_rotation_status lttng_rotation_schedule_periodic_get_period(
    const struct lttng_rotation_schedule* schedule, uint64_t* period_us);
enum lttng_rotation_status lttng_rotation_schedule_periodic_set_period(
    struct lttng_rotation_schedule* schedule, uint64_t period_us);
void lttng_rotation_schedule_destroy(struct lttng_rotation_schedule* schedule);

/* A session has at most one of each type. */
enum lttng_rotation_status lttng_session_add_rotation_schedule(
    const char* session_name, const struct lttng_rotation_schedule* schedule);
enum lttng_rotation_status lttng_session_remove_rotation_schedule(
    const char* session_name, const struct lttng_rotation_schedule* schedule);

/* Unlike the other functions that return an int, it gives LTTNG_OK for success. The list owns its schedules.
 */
int lttng_session_list_rotation_schedules(const char* session_name,
                                          struct lttng_rotation_schedules** schedules);
void lttng_rotation_schedules_destroy(struct lttng_rotation_schedules* schedules);
enum lttng_rotation_status lttng_rotation_schedules_get_count(
    const struct lttng_rotation_schedules* schedules, unsigned int* count);
const struct lttng_rotation_schedule* lttng_rotation_schedules_get_at_index(
    const struct lttng_rotation_schedules* schedules, unsigned int index);

#ifdef __cplusplus
}
#endif

#endif
