/* Actions that run in their order. A list cannot hold a list. */
#ifndef FURROW_LTTNG_ACTION_LIST_H
#define FURROW_LTTNG_ACTION_LIST_H

#include <lttng/action/action.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_action* lttng_action_list_create(void);
enum lttng_action_status lttng_action_list_add_action(struct lttng_action* list, struct lttng_action* action);
enum lttng_action_status lttng_action_list_get_count(const struct lttng_action* list, unsigned int* count);
const struct lttng_action* lttng_action_list_get_at_index(const struct lttng_action* list,
                                                          unsigned int index);

#ifdef __cplusplus
}
#endif

#endif
