/* Whether the daemons work. Furrow's "threads" are the collectors of the caller's sessions. */
#ifndef FURROW_LTTNG_HEALTH_H
#define FURROW_LTTNG_HEALTH_H

#include <lttng/constant.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_health;
struct lttng_health_thread;

enum lttng_health_consumerd {
    LTTNG_HEALTH_CONSUMERD_UST_32,
    LTTNG_HEALTH_CONSUMERD_UST_64,
    LTTNG_HEALTH_CONSUMERD_KERNEL,
    NR_LTTNG_HEALTH_CONSUMERD,
};

struct lttng_health* lttng_health_create_sessiond(void);
/* Only the consumer of 64-bit programs can be queried. */
struct lttng_health* lttng_health_create_consumerd(enum lttng_health_consumerd consumer);
/* `path` is the health socket of an lttng-relayd. */
struct lttng_health* lttng_health_create_relayd(const char* path);
void lttng_health_destroy(struct lttng_health* health);

/* Each is negative for a failure, or a bad state. The others tell what the last query has found. */
int lttng_health_query(struct lttng_health* health);
int lttng_health_state(const struct lttng_health* health);
int lttng_health_get_nr_threads(const struct lttng_health* health);
int lttng_health_thread_state(const struct lttng_health_thread* thread);

const struct lttng_health_thread* lttng_health_get_thread(const struct lttng_health* health,
                                                          unsigned int index);
const char* lttng_health_thread_name(const struct lttng_health_thread* thread);

#ifdef __cplusplus
}
#endif

#endif
