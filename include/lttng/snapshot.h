/* Where a flight recorder's events go. A session has at most one such output. */
#ifndef FURROW_LTTNG_SNAPSHOT_H
#define FURROW_LTTNG_SNAPSHOT_H

#include <lttng/constant.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_snapshot_output;
struct lttng_snapshot_output_list;

struct lttng_snapshot_output* lttng_snapshot_output_create(void);
void lttng_snapshot_output_destroy(struct lttng_snapshot_output* output);

/* The control URL of a local output is its path. */
uint32_t lttng_snapshot_output_get_id(const struct lttng_snapshot_output* output);
uint64_t lttng_snapshot_output_get_maxsize(const struct lttng_snapshot_output* output);
const char* lttng_snapshot_output_get_name(const struct lttng_snapshot_output* output);
const char* lttng_snapshot_output_get_ctrl_url(const struct lttng_snapshot_output* output);
const char* lttng_snapshot_output_get_data_url(const struct lttng_snapshot_output* output);

/* A size of 0 or UINT64_MAX is no limit. */
int lttng_snapshot_output_set_id(uint32_t id, struct lttng_snapshot_output* output);
int lttng_snapshot_output_set_size(uint64_t size, struct lttng_snapshot_output* output);
int lttng_snapshot_output_set_name(const char* name, struct lttng_snapshot_output* output);
int lttng_snapshot_output_set_local_path(const char* path, struct lttng_snapshot_output* output);
int lttng_snapshot_output_set_network_url(const char* url, struct lttng_snapshot_output* output);
int lttng_snapshot_output_set_network_urls(const char* ctrl_url, const char* data_url,
                                           struct lttng_snapshot_output* output);
int lttng_snapshot_output_set_ctrl_url(const char* url, struct lttng_snapshot_output* output);
int lttng_snapshot_output_set_data_url(const char* url, struct lttng_snapshot_output* output);

/* It sets the output's id. */
int lttng_snapshot_add_output(const char* session_name, struct lttng_snapshot_output* output);
/* By its id, or by its name if the id is 0. */
int lttng_snapshot_del_output(const char* session_name, struct lttng_snapshot_output* output);

/* The list owns its outputs. */
int lttng_snapshot_list_output(const char* session_name, struct lttng_snapshot_output_list** list);
struct lttng_snapshot_output* lttng_snapshot_output_list_get_next(struct lttng_snapshot_output_list* list);
void lttng_snapshot_output_list_destroy(struct lttng_snapshot_output_list* list);

/* What `output` leaves unset, or all if it is null, comes from the session's. It waits in any case. */
int lttng_snapshot_record(const char* session_name, struct lttng_snapshot_output* output, int wait);

#ifdef __cplusplus
}
#endif

#endif
