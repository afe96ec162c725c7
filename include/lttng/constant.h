/* The sizes in the structures of liblttng-ctl. */
#ifndef FURROW_LTTNG_CONSTANT_H
#define FURROW_LTTNG_CONSTANT_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define LTTNG_SYMBOL_NAME_LEN 256
#define LTTNG_NAME_MAX 255
#define LTTNG_HOST_NAME_MAX 256
#define LTTNG_PATH_MAX 4096
#define LTTNG_MAX_PID INT32_MAX
#define LTTNG_MAX_PID_STR "2147483647"

#endif
