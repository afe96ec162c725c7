/* The native macros under FURROW_DISABLE. They leave no code, data or reference to the library, but still
 * mention their arguments, so that a variable kept only for tracing draws no warning. */
#ifndef FURROW_DETAIL_NATIVE_DISABLED_H
#define FURROW_DETAIL_NATIVE_DISABLED_H

#include "native_arguments.h"

#define FURROW_MENTION(event, number, field) FURROW_CAST(void, FURROW_EXPRESSION(field));
#define FURROW_EMIT(level, spelling, ...)            \
    do {                                             \
        if (0) {                                     \
            FURROW_EACH(FURROW_MENTION, __VA_ARGS__) \
        }                                            \
    } while (0)
#define FURROW_OPEN_SCOPE(guard, ...) FURROW_EMIT(__VA_ARGS__)
#define FURROW_OPEN_TIMED_SCOPE FURROW_OPEN_SCOPE
#define FURROW_DESCRIBE_ENUM(...) FURROW_CHECK_COUNT(__VA_ARGS__)
#define FURROW_DESCRIBE_STRUCT(...) FURROW_CHECK_COUNT(__VA_ARGS__)

#endif
