/* For the kernel's domain, calls fail with LTTNG_ERR_NOT_SUPPORTED. */
#ifndef FURROW_LTTNG_DOMAIN_H
#define FURROW_LTTNG_DOMAIN_H

#include <lttng/constant.h>

#ifdef __cplusplus
extern "C" {
#endif

enum lttng_domain_type {
    LTTNG_DOMAIN_NONE = 0,
    LTTNG_DOMAIN_KERNEL = 1,
    LTTNG_DOMAIN_UST = 2,
    LTTNG_DOMAIN_JUL = 3,
    LTTNG_DOMAIN_LOG4J = 4,
    LTTNG_DOMAIN_PYTHON = 5,
    LTTNG_DOMAIN_LOG4J2 = 6,
};

enum lttng_buffer_type {
    LTTNG_BUFFER_PER_PID,
    LTTNG_BUFFER_PER_UID,
    LTTNG_BUFFER_GLOBAL,
};

struct lttng_domain {
    enum lttng_domain_type type;
    /* A session's first channel decides it for all. */
    enum lttng_buffer_type buf_type;
    char padding[12];
    union {
        pid_t pid;
        char exec_name[LTTNG_NAME_MAX];
        char padding[LTTNG_SYMBOL_NAME_LEN + 32];
    } attr;
};

/* Like each lttng_list_*(), it returns the number of items, and the caller frees the array with free(). */
int lttng_list_domains(const char* session_name, struct lttng_domain** domains);

#ifdef __cplusplus
}
#endif

#endif
