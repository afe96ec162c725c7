/* A URL is a folder, file://FOLDER, or net://HOST[:CONTROL_PORT[:DATA_PORT]][/PATH]. */
#ifndef FURROW_LTTNG_SESSION_H
#define FURROW_LTTNG_SESSION_H

#include <lttng/lttng-error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_destruction_handle;
struct lttng_handle;
struct lttng_session_descriptor;

struct lttng_session {
    char name[LTTNG_NAME_MAX];
    char path[LTTNG_PATH_MAX];
    /* Whether it is started. */
    uint32_t enabled;
    uint32_t snapshot_mode;
    unsigned int live_timer_interval;
    char alignment_padding[4];
    union {
        char padding[8];
        void* ptr;
    } extended;
};

/* With a null URL the session has no output. */
int lttng_create_session(const char* name, const char* url);
int lttng_create_session_snapshot(const char* name, const char* snapshot_url);
int lttng_create_session_live(const char* name, const char* url, unsigned int timer_interval);
enum lttng_error_code lttng_create_session_ext(struct lttng_session_descriptor* session_descriptor);

/* All three return when the trace is complete. `handle` can be null. */
int lttng_destroy_session(const char* name);
int lttng_destroy_session_no_wait(const char* name);
enum lttng_error_code lttng_destroy_session_ext(const char* session_name,
                                                struct lttng_destruction_handle** handle);

int lttng_list_sessions(struct lttng_session** sessions);

/* Of a listed session, in seconds since the epoch. */
enum lttng_error_code lttng_session_get_creation_time(const struct lttng_session* session,
                                                      uint64_t* creation_time);

/* Only before the session's first start. */
int lttng_set_session_shm_path(const char* session_name, const char* shm_path);

#ifdef __cplusplus
}
#endif

#endif
