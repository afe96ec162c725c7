/* What lttng_create_session_ext() is to create. It fills in a null name; a null path or URL is the default.
 */
#ifndef FURROW_LTTNG_SESSION_DESCRIPTOR_H
#define FURROW_LTTNG_SESSION_DESCRIPTOR_H

#include <lttng/constant.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_session_descriptor;

enum lttng_session_descriptor_status {
    LTTNG_SESSION_DESCRIPTOR_STATUS_INVALID = -1,
    LTTNG_SESSION_DESCRIPTOR_STATUS_OK = 0,
    LTTNG_SESSION_DESCRIPTOR_STATUS_UNSET = 1,
};

/* These have no output. */
struct lttng_session_descriptor* lttng_session_descriptor_create(const char* name);
struct lttng_session_descriptor* lttng_session_descriptor_snapshot_create(const char* name);
struct lttng_session_descriptor* lttng_session_descriptor_live_create(
    const char* name, unsigned long long live_timer_interval_us);

struct lttng_session_descriptor* lttng_session_descriptor_local_create(const char* name, const char* path);
struct lttng_session_descriptor* lttng_session_descriptor_snapshot_local_create(const char* name,
                                                                                const char* path);

/* One net:// URL, or two of tcp://. */
struct lttng_session_descriptor* lttng_session_descriptor_network_create(const char* name,
                                                                         const char* control_url,
                                                                         const char* data_url);
struct lttng_session_descriptor* lttng_session_descriptor_snapshot_network_create(const char* name,
                                                                                  const char* control_url,
                                                                                  const char* data_url);
struct lttng_session_descriptor* lttng_session_descriptor_live_network_create(
    const char* name, const char* control_url, const char* data_url,
    unsigned long long live_timer_interval_us);

enum lttng_session_descriptor_status lttng_session_descriptor_get_session_name(
    const struct lttng_session_descriptor* descriptor, const char** name);
void lttng_session_descriptor_destroy(struct lttng_session_descriptor* descriptor);

#ifdef __cplusplus
}
#endif

#endif
