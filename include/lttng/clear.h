/* The work of `lttng clear`. */
#ifndef FURROW_LTTNG_CLEAR_H
#define FURROW_LTTNG_CLEAR_H

#include <lttng/lttng-error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_clear_handle;

/* `handle` can be null. */
enum lttng_error_code lttng_clear_session(const char* session_name, struct lttng_clear_handle** handle);

#ifdef __cplusplus
}
#endif

#endif
