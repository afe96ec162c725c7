/* A handle names a session and a domain. It holds nothing else, so the session need not exist. */
#ifndef FURROW_LTTNG_HANDLE_H
#define FURROW_LTTNG_HANDLE_H

#include <lttng/domain.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_handle {
    char session_name[LTTNG_NAME_MAX];
    struct lttng_domain domain;
    char padding[16];
};

/* Either argument can be null. Returns null if the name is too long. */
struct lttng_handle* lttng_create_handle(const char* session_name, struct lttng_domain* domain);
void lttng_destroy_handle(struct lttng_handle* handle);

#ifdef __cplusplus
}
#endif

#endif
