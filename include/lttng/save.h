/* The work of `lttng save`. Unless they are set: all sessions, to ~/.lttng/sessions. */
#ifndef FURROW_LTTNG_SAVE_H
#define FURROW_LTTNG_SAVE_H

#include <lttng/constant.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_save_session_attr;

struct lttng_save_session_attr* lttng_save_session_attr_create(void);
void lttng_save_session_attr_destroy(struct lttng_save_session_attr* attr);

const char* lttng_save_session_attr_get_session_name(struct lttng_save_session_attr* attr);
const char* lttng_save_session_attr_get_output_url(struct lttng_save_session_attr* attr);
int lttng_save_session_attr_get_overwrite(struct lttng_save_session_attr* attr);
int lttng_save_session_attr_get_omit_name(struct lttng_save_session_attr* attr);
int lttng_save_session_attr_get_omit_output(struct lttng_save_session_attr* attr);

/* Omitting the name is not supported: nothing could load the file. */
int lttng_save_session_attr_set_session_name(struct lttng_save_session_attr* attr, const char* session_name);
int lttng_save_session_attr_set_output_url(struct lttng_save_session_attr* attr, const char* url);
int lttng_save_session_attr_set_overwrite(struct lttng_save_session_attr* attr, int overwrite);
int lttng_save_session_attr_set_omit_name(struct lttng_save_session_attr* attr, int omit_name);
int lttng_save_session_attr_set_omit_output(struct lttng_save_session_attr* attr, int omit_output);

int lttng_save_session(struct lttng_save_session_attr* attr);

#ifdef __cplusplus
}
#endif

#endif
