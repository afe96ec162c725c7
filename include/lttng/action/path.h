/* Names one action of a trigger: no index for the trigger's own, or one for a member of its list. */
#ifndef FURROW_LTTNG_ACTION_PATH_H
#define FURROW_LTTNG_ACTION_PATH_H

#include <lttng/constant.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_action_path;

enum lttng_action_path_status {
    LTTNG_ACTION_PATH_STATUS_OK = 0,
    LTTNG_ACTION_PATH_STATUS_INVALID = -1,
};

struct lttng_action_path* lttng_action_path_create(const uint64_t* indexes, size_t count);
void lttng_action_path_destroy(struct lttng_action_path* path);
enum lttng_action_path_status lttng_action_path_get_index_count(const struct lttng_action_path* path,
                                                                size_t* count);
enum lttng_action_path_status lttng_action_path_get_index_at_index(const struct lttng_action_path* path,
                                                                   size_t place, uint64_t* index);

#ifdef __cplusplus
}
#endif

#endif
