/* Furrow's tracepoints, for C11 and C++17. Link with -lfurrow.
 *
 *     FURROW_EVENT("shop:order", id, customer, (total, price * count));
 *     FURROW_SCOPE("shop:checkout", id);
 *     FURROW_COUNTER("shop:queue_depth", queue.size());
 *
 * An event's name is a string literal, by custom "provider:event". Up to 32 fields follow. An identifier
 * names its own field, and (name, expression) names any other. While no session wants an event, it costs a
 * load and a branch, and its fields are not evaluated. -DFURROW_DISABLE compiles everything out.
 *
 * A field can be an integer, bool, real, pointer, enumeration or C string; in C++ also a std::string,
 * std::string_view, std::atomic, contiguous range of numbers, or a duration or time point of std::chrono,
 * in nanoseconds. To record a type of your own:
 *
 *     C++, in the type's namespace:   std::string to_furrow(const Address& address);
 *                                     FURROW_STRUCT(Point, x, y);
 *                                     FURROW_ENUM(Colour, red, green, blue);
 *     C, before this header:          #define FURROW_TYPES(x) FURROW_TYPE(x, struct money, money_cents)
 */
#ifndef FURROW_TRACE_H
#define FURROW_TRACE_H

/* From the most severe to the least. The numbers are LTTng's. */
enum furrow_level {
    FURROW_LEVEL_EMERG = 0,
    FURROW_LEVEL_ALERT = 1,
    FURROW_LEVEL_CRIT = 2,
    FURROW_LEVEL_ERR = 3,
    FURROW_LEVEL_WARNING = 4,
    FURROW_LEVEL_NOTICE = 5,
    FURROW_LEVEL_INFO = 6,
    FURROW_LEVEL_DEFAULT = 13,
    FURROW_LEVEL_DEBUG = 14
};

/* From now on the process holds the events whose names match one of `patterns`, such as
 * "app:node_*,app:config". Each later session begins with them. Returns 0, or an errno value. */
#ifdef FURROW_DISABLE
#define furrow_retain(patterns) \
    __extension__({             \
        (void)sizeof(patterns); \
        0;                      \
    })
#else
#include "detail/abi.h"
FURROW_API int furrow_retain(const char* patterns);
#endif

#if defined(FURROW_DISABLE)
#include "detail/native_disabled.h"
#elif defined(__cplusplus) && __cplusplus < 201703L
#error "<furrow/trace.h> needs C++17 or later: compile with -std=c++17"
#elif defined(__cplusplus)
extern "C++" {
#include "detail/native_cxx.hpp"
}
#else
#include "detail/native_c.h"
#endif

/* FURROW_EVENT(name, field...) records one event. */
#define FURROW_EVENT(...) FURROW_EMIT(FURROW_LEVEL_DEFAULT, #__VA_ARGS__, __VA_ARGS__)

/* FURROW_SCOPE(name, field...) records name_begin, with the fields, and name_end when the block is left. */
#define FURROW_SCOPE(...) FURROW_GUARD(FURROW_OPEN_SCOPE, FURROW_LEVEL_DEFAULT, #__VA_ARGS__, __VA_ARGS__)

/* FURROW_TIMED_SCOPE(name, field...) also gives name_end a field, duration_ns, for filters and triggers. It
 * is 0 if nothing wanted name_end when the block was entered. */
#define FURROW_TIMED_SCOPE(...) \
    FURROW_GUARD(FURROW_OPEN_TIMED_SCOPE, FURROW_LEVEL_DEFAULT, #__VA_ARGS__, __VA_ARGS__)

/* FURROW_COUNTER(name, expression) records one field, called `value`. */
#define FURROW_COUNTER(name, ...) FURROW_COUNTER_AT(FURROW_LEVEL_DEFAULT, name, __VA_ARGS__)

/* The same with a log level, which is a constant: FURROW_EVENT_AT(FURROW_LEVEL_WARNING, "disk:low", left). */
#define FURROW_EVENT_AT(level, ...) FURROW_EMIT(level, #__VA_ARGS__, __VA_ARGS__)
#define FURROW_SCOPE_AT(level, ...) FURROW_GUARD(FURROW_OPEN_SCOPE, level, #__VA_ARGS__, __VA_ARGS__)
#define FURROW_TIMED_SCOPE_AT(level, ...) \
    FURROW_GUARD(FURROW_OPEN_TIMED_SCOPE, level, #__VA_ARGS__, __VA_ARGS__)
#define FURROW_COUNTER_AT(level, name, ...) FURROW_EMIT(level, FURROW_NULL, name, (value, __VA_ARGS__))

#ifdef __cplusplus
/* FURROW_ENUM(Type, enumerator...) records the enumerators' names with their numbers. */
#define FURROW_ENUM(...) FURROW_DESCRIBE_ENUM(__VA_ARGS__)

/* FURROW_STRUCT(Type, member...) records an object as a structure of those members. */
#define FURROW_STRUCT(...) FURROW_DESCRIBE_STRUCT(__VA_ARGS__)
#endif

#endif
