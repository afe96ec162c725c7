/* What every source file that uses a provider's tracepoints needs. A call site knows two symbols, which the
 * file with LTTNG_UST_TRACEPOINT_DEFINE supplies: the tracepoint's state, and the function that fires it. */
#ifndef FURROW_LTTNG_DETAIL_CALL_SITES_H
#define FURROW_LTTNG_DETAIL_CALL_SITES_H

/* The macros convert any type as C does, which strict C++ warns of. */
#ifdef __cplusplus
#pragma GCC system_header
#endif

/* Programs rely on LTTng's header to bring these. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

#include <furrow/detail/abi.h>
#include <furrow/detail/preprocessor.h>

#include "../ust-api-compat.h"
#include "../ust-config.h"
#include "../ust-version.h"
#include "levels.h"

/* LTTng's header also brings these two of liburcu. A macro may be defined again only with the same tokens, so
 * keep them, down to the parameter's name: the program may include <urcu/compiler.h> later. */
#ifndef caa_likely
#define caa_likely(x) __builtin_expect(!!(x), 1)
#endif
#ifndef caa_unlikely
#define caa_unlikely(x) __builtin_expect(!!(x), 0)
#endif

/* clang-format off */
#define FURROW_LTTNG_SYMBOL(kind, provider, name) FURROW_LTTNG_SYMBOL_(kind, provider, name)
#define FURROW_LTTNG_SYMBOL_(kind, provider, name) kind##provider##___##name
#define FURROW_LTTNG_EVENT_NAME(provider, name) FURROW_QUOTE(provider) ":" FURROW_QUOTE(name)

/* `arguments` is the content of LTTNG_UST_TP_ARGS, in parentheses. The lists start with a comma. */
#define FURROW_LTTNG_PAIRS(apply, arguments) FURROW_PAIRS(apply, FURROW_SPREAD arguments)
#define FURROW_LTTNG_PARAMETER(type, name) , type name __attribute__((__unused__))
#define FURROW_LTTNG_ARGUMENT(type, name) , name
#define FURROW_LTTNG_TYPE_TEXT(type, name) #type ","
#define FURROW_LTTNG_SIGNATURE(arguments) "" FURROW_LTTNG_PAIRS(FURROW_LTTNG_TYPE_TEXT, arguments)

/* The parameters as a list of their own: without the first comma, or `void`. */
#define FURROW_LTTNG_PARAMETERS(arguments) \
    FURROW_LTTNG_OWN_LIST(FURROW_JOIN(FURROW_LTTNG_VOID_IF_, FURROW_COUNT_PAIRS arguments) \
                          FURROW_LTTNG_PAIRS(FURROW_LTTNG_PARAMETER, arguments))
#define FURROW_LTTNG_VOID_IF_0 ~, void
#define FURROW_LTTNG_OWN_LIST(...) FURROW_LTTNG_OWN_LIST_(__VA_ARGS__)
#define FURROW_LTTNG_OWN_LIST_(first, ...) __VA_ARGS__

#define FURROW_LTTNG_PROBE_PARAMETERS(arguments) \
    const struct furrow_event* furrow_which, const void* furrow_caller __attribute__((__unused__)) \
    FURROW_LTTNG_PAIRS(FURROW_LTTNG_PARAMETER, arguments)

#define FURROW_LTTNG_DECLARE(provider, name, arguments) \
    FURROW_EXTERN FURROW_LTTNG_VISIBILITY struct furrow_tracepoint FURROW_LTTNG_SYMBOL(furrow_tracepoint_, provider, name); \
    FURROW_EXTERN FURROW_LTTNG_VISIBILITY void FURROW_LTTNG_SYMBOL(furrow_fire_, provider, name)( \
        FURROW_LTTNG_PARAMETERS(arguments));

#define FURROW_LTTNG_DECLARE_PROBE(class_provider, class_name, arguments) \
    FURROW_EXTERN FURROW_LTTNG_PROVIDER_VISIBILITY FURROW_UNTRACED void \
    FURROW_LTTNG_SYMBOL(furrow_probe_, class_provider, class_name)(FURROW_LTTNG_PROBE_PARAMETERS(arguments));
#define FURROW_LTTNG_DECLARE_EVENT(provider, name) \
    FURROW_EXTERN FURROW_LTTNG_PROVIDER_VISIBILITY struct furrow_event FURROW_LTTNG_SYMBOL(furrow_event_, provider, name);

#ifdef LTTNG_UST_TRACEPOINT_HIDDEN_DEFINITION
#define FURROW_LTTNG_VISIBILITY FURROW_HIDDEN
#else
#define FURROW_LTTNG_VISIBILITY FURROW_VISIBLE
#endif
#ifdef LTTNG_UST_TRACEPOINT_PROVIDER_HIDDEN_DEFINITION
#define FURROW_LTTNG_PROVIDER_VISIBILITY FURROW_HIDDEN
#else
#define FURROW_LTTNG_PROVIDER_VISIBILITY FURROW_VISIBLE
#endif

/* The macros of a provider header. What they give depends on the pass: see ../tracepoint-event.h. */
#define LTTNG_UST_TP_ARGS(...) __VA_ARGS__
#define LTTNG_UST_TP_FIELDS(...) __VA_ARGS__
#define LTTNG_UST_TP_ENUM_VALUES(...) __VA_ARGS__
#define LTTNG_UST__TP_PARAMS(...) __VA_ARGS__

#define FURROW_LTTNG_PASS FURROW_LTTNG_SITES_
#define FURROW_LTTNG_IN_PASS(item) FURROW_JOIN(FURROW_LTTNG_PASS, item)

#define LTTNG_UST_TRACEPOINT_EVENT(provider, name, arguments, fields) \
    FURROW_LTTNG_IN_PASS(furrow_class)(provider, name, (arguments), fields) \
    FURROW_LTTNG_IN_PASS(furrow_instance)(provider, name, provider, name, (arguments))
#define LTTNG_UST_TRACEPOINT_EVENT_CLASS(provider, name, arguments, fields) \
    FURROW_LTTNG_IN_PASS(furrow_class)(provider, name, (arguments), fields)
#define LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(class_provider, class_name, provider, name, arguments) \
    FURROW_LTTNG_IN_PASS(furrow_instance)(class_provider, class_name, provider, name, (arguments))
#define LTTNG_UST_TRACEPOINT_ENUM(provider, name, labels) FURROW_LTTNG_IN_PASS(furrow_enum)(provider, name, labels)
#define LTTNG_UST_TRACEPOINT_LOGLEVEL(provider, name, level) FURROW_LTTNG_IN_PASS(furrow_level)(provider, name, level)
#define LTTNG_UST_TRACEPOINT_MODEL_EMF_URI(provider, name, uri) FURROW_LTTNG_IN_PASS(furrow_uri)(provider, name, uri)

#define FURROW_LTTNG_SITES_furrow_class(...)
#define FURROW_LTTNG_SITES_furrow_enum(...)
#define FURROW_LTTNG_SITES_furrow_level(...)
#define FURROW_LTTNG_SITES_furrow_uri(...)
#define FURROW_LTTNG_SITES_furrow_instance(class_provider, class_name, provider, name, arguments) \
    FURROW_LTTNG_DECLARE(provider, name, arguments) \
    FURROW_LTTNG_DEFINE(class_provider, class_name, provider, name, arguments)
#define FURROW_LTTNG_DEFINE(...)

/* The arguments follow the name in one list, so that an event without any is valid ISO C. The empty
 * statement keeps the call from being a tail call: its return address is the event's `ip`. */
#define lttng_ust_tracepoint_enabled(provider, name) FURROW_IS_ON(FURROW_LTTNG_SYMBOL(furrow_tracepoint_, provider, name))
#define lttng_ust_do_tracepoint(provider, ...) \
    FURROW_LTTNG_SYMBOL(furrow_fire_, provider, FURROW_FIRST(__VA_ARGS__))(FURROW_LTTNG_AFTER_NAME(__VA_ARGS__))
#define lttng_ust_tracepoint(provider, ...) \
    do { \
        if (lttng_ust_tracepoint_enabled(provider, FURROW_FIRST(__VA_ARGS__))) { \
            lttng_ust_do_tracepoint(provider, __VA_ARGS__); \
            __asm__ __volatile__(""); \
        } \
    } while (0)
#define FURROW_LTTNG_AFTER_NAME(...) \
    FURROW_LTTNG_OWN_LIST(__VA_ARGS__ FURROW_SECOND(FURROW_JOIN(FURROW_LTTNG_ALONE_, \
        FURROW_COUNT_REST(__VA_ARGS__)), FURROW_LTTNG_NOTHING, ~)())
#define FURROW_LTTNG_ALONE_0 ~, FURROW_LTTNG_COMMA
#define FURROW_LTTNG_COMMA() ,
#define FURROW_LTTNG_NOTHING()
#define LTTNG_UST_STAP_PROBEV(...)

#if LTTNG_UST_COMPAT_API(0)
#define TP_ARGS LTTNG_UST_TP_ARGS
#define TP_FIELDS LTTNG_UST_TP_FIELDS
#define TP_ENUM_VALUES LTTNG_UST_TP_ENUM_VALUES
#define TRACEPOINT_EVENT LTTNG_UST_TRACEPOINT_EVENT
#define TRACEPOINT_EVENT_CLASS LTTNG_UST_TRACEPOINT_EVENT_CLASS
#define TRACEPOINT_EVENT_INSTANCE(provider, class_name, name, arguments) \
    FURROW_LTTNG_IN_PASS(furrow_instance)(provider, class_name, provider, name, (arguments))
#define TRACEPOINT_ENUM LTTNG_UST_TRACEPOINT_ENUM
#define TRACEPOINT_LOGLEVEL LTTNG_UST_TRACEPOINT_LOGLEVEL
#define TRACEPOINT_MODEL_EMF_URI LTTNG_UST_TRACEPOINT_MODEL_EMF_URI
#define tracepoint lttng_ust_tracepoint
#define do_tracepoint lttng_ust_do_tracepoint
#define tracepoint_enabled lttng_ust_tracepoint_enabled
#endif
/* clang-format on */

#endif
