/* The work of `lttng load`. Unless they are set: all sessions of the default folders. */
#ifndef FURROW_LTTNG_LOAD_H
#define FURROW_LTTNG_LOAD_H

#include <lttng/constant.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_load_session_attr;

struct lttng_load_session_attr* lttng_load_session_attr_create(void);
void lttng_load_session_attr_destroy(struct lttng_load_session_attr* attr);

/* Null for what is not set. */
const char* lttng_load_session_attr_get_session_name(struct lttng_load_session_attr* attr);
const char* lttng_load_session_attr_get_input_url(struct lttng_load_session_attr* attr);
int lttng_load_session_attr_get_overwrite(struct lttng_load_session_attr* attr);
const char* lttng_load_session_attr_get_override_url(struct lttng_load_session_attr* attr);
const char* lttng_load_session_attr_get_override_ctrl_url(struct lttng_load_session_attr* attr);
const char* lttng_load_session_attr_get_override_data_url(struct lttng_load_session_attr* attr);
const char* lttng_load_session_attr_get_override_session_name(struct lttng_load_session_attr* attr);

int lttng_load_session_attr_set_session_name(struct lttng_load_session_attr* attr, const char* session_name);
int lttng_load_session_attr_set_input_url(struct lttng_load_session_attr* attr, const char* url);
int lttng_load_session_attr_set_overwrite(struct lttng_load_session_attr* attr, int overwrite);
int lttng_load_session_attr_set_override_url(struct lttng_load_session_attr* attr, const char* url);
int lttng_load_session_attr_set_override_ctrl_url(struct lttng_load_session_attr* attr, const char* url);
int lttng_load_session_attr_set_override_data_url(struct lttng_load_session_attr* attr, const char* url);
int lttng_load_session_attr_set_override_session_name(struct lttng_load_session_attr* attr,
                                                      const char* session_name);

/* It loads all or nothing. */
int lttng_load_session(struct lttng_load_session_attr* attr);

#ifdef __cplusplus
}
#endif

#endif
