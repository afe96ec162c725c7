/* What LTTNG_UST_TRACEPOINT_DEFINE adds: each tracepoint's state and firing function. The program need not
 * be linked with the runtime, so this file opens it by name, and does without it if it is absent. */
#ifndef FURROW_LTTNG_DETAIL_DEFINITIONS_H
#define FURROW_LTTNG_DETAIL_DEFINITIONS_H

/* The macros convert any type as C does, which strict C++ warns of. */
#ifdef __cplusplus
#pragma GCC system_header
#endif

#include <errno.h>

#include <furrow/detail/sections.h>

#include "call_sites.h"

FURROW_SECTION_BOUNDS(struct furrow_tracepoint, furrow_tracepoints);

struct furrow_tracepoint_module {
    int loaded;
    __typeof__(&furrow_unregister) unregister;
};
FURROW_EXTERN FURROW_HIDDEN struct furrow_tracepoint_module furrow_tracepoint_list;
__attribute__((__weak__)) struct furrow_tracepoint_module furrow_tracepoint_list;

FURROW_AT_LOAD void furrow_load_tracepoints(void) {
    const int furrow_saved_errno = errno;
    void* furrow_library;
    if (furrow_tracepoint_list.loaded) return;
    furrow_tracepoint_list.loaded = 1;
    furrow_library = dlopen(FURROW_LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);
    if (furrow_library) {
        furrow_tracepoint_list.unregister =
            __extension__(__typeof__(&furrow_unregister)) dlsym(furrow_library, "furrow_unregister");
        (__extension__(__typeof__(&furrow_register_tracepoints))
             dlsym(furrow_library, "furrow_register_tracepoints"))(
            &furrow_tracepoint_list, __start_furrow_tracepoints, __stop_furrow_tracepoints);
    } else {
        /* The program's own next dlerror() should not find this failure. */
        (void)dlerror();
    }
    errno = furrow_saved_errno;
}

FURROW_AT_UNLOAD void furrow_unload_tracepoints(void) {
    if (furrow_tracepoint_list.unregister) furrow_tracepoint_list.unregister(&furrow_tracepoint_list);
    furrow_tracepoint_list.unregister = 0;
}

/* clang-format off */
/* Weak, so that two files of one program may both define a provider's tracepoints. Flattened, so that a
 * probe of the same file costs no further jump. */
#define FURROW_LTTNG_DEFINE_STATE(provider, name, arguments, event) \
    __attribute__((__weak__)) struct furrow_tracepoint FURROW_LTTNG_SYMBOL(furrow_tracepoint_, provider, name) = { \
        FURROW_STATE_OFF, sizeof(struct furrow_tracepoint), event, FURROW_LTTNG_EVENT_NAME(provider, name), \
        FURROW_LTTNG_SIGNATURE(arguments), 0, 0}; \
    FURROW_SECTION_ENTRY(struct furrow_tracepoint, furrow_tracepoints, \
                         FURROW_LTTNG_SYMBOL(furrow_listed_tracepoint_, provider, name)) = \
        &FURROW_LTTNG_SYMBOL(furrow_tracepoint_, provider, name); \
    __attribute__((__weak__, __noinline__, __flatten__)) FURROW_UNTRACED void \
    FURROW_LTTNG_SYMBOL(furrow_fire_, provider, name)(FURROW_LTTNG_PARAMETERS(arguments))

/* The provider is linked with the program: call it directly. Each instance of a class declares its probe. */
#define FURROW_LTTNG_DEFINE_LINKED(class_provider, class_name, provider, name, arguments) \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wredundant-decls\"") \
    FURROW_LTTNG_DECLARE_PROBE(class_provider, class_name, arguments) \
    _Pragma("GCC diagnostic pop") \
    FURROW_LTTNG_DECLARE_EVENT(provider, name) \
    FURROW_LTTNG_DEFINE_STATE(provider, name, arguments, &FURROW_LTTNG_SYMBOL(furrow_event_, provider, name)) { \
        FURROW_LTTNG_SYMBOL(furrow_probe_, class_provider, class_name)( \
            &FURROW_LTTNG_SYMBOL(furrow_event_, provider, name), __builtin_return_address(0) \
            FURROW_LTTNG_PAIRS(FURROW_LTTNG_ARGUMENT, arguments)); \
    }

/* The provider comes and goes. Acquire: pairs with the runtime's stores of `enter` and `event`. */
#define FURROW_LTTNG_DEFINE_LOOSE(class_provider, class_name, provider, name, arguments) \
    FURROW_LTTNG_DEFINE_STATE(provider, name, arguments, FURROW_NULL) { \
        struct furrow_tracepoint* const furrow_self = &FURROW_LTTNG_SYMBOL(furrow_tracepoint_, provider, name); \
        if (__atomic_load_n(&furrow_self->enter, __ATOMIC_ACQUIRE)) { \
            struct furrow_visit furrow_inside __attribute__((__cleanup__(furrow_end_visit), __unused__)) = { \
                furrow_self, furrow_self->enter()}; \
            const struct furrow_event* furrow_found = __atomic_load_n(&furrow_self->event, __ATOMIC_ACQUIRE); \
            const struct furrow_event* const* furrow_next = FURROW_NULL; \
            if (furrow_found && __atomic_load_n(&furrow_found->state, __ATOMIC_RELAXED) == FURROW_STATE_SEVERAL) { \
                furrow_next = (const struct furrow_event* const*)(const void*)(furrow_found + 1); \
                furrow_found = *furrow_next++; \
            } \
            for (; furrow_found; furrow_found = furrow_next ? *furrow_next++ : FURROW_NULL) { \
                ((void (*)(FURROW_LTTNG_PROBE_PARAMETERS(arguments)))furrow_found->description->probe)( \
                    furrow_found, __builtin_return_address(0) FURROW_LTTNG_PAIRS(FURROW_LTTNG_ARGUMENT, arguments)); \
            } \
        } \
    }
/* clang-format on */

/* Ends through a cleanup, because a field's expression may throw. */
struct furrow_visit {
    const struct furrow_tracepoint* point;
    uint64_t entered;
};
FURROW_INLINE void furrow_end_visit(const struct furrow_visit* furrow_inside) {
    furrow_inside->point->leave(furrow_inside->entered);
}

#endif
