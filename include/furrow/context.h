/* Contexts of the program's own, such as the current user or request. A session records one with each event
 * after `furrow add-context -t '$app.shop:user'`, and a filter can test it as $app.shop:user.
 *
 *     static struct furrow_context_value current_user(void* data) {
 *         return session ? furrow_context_string(session->user) : furrow_context_none();
 *     }
 *     furrow_register_context("shop:user", current_user, NULL);
 */
#ifndef FURROW_CONTEXT_H
#define FURROW_CONTEXT_H

#include "detail/abi.h"

/* The type may differ from one event to the next. */
enum furrow_context_type {
    FURROW_CONTEXT_NONE = 0,
    FURROW_CONTEXT_SIGNED = 4,
    FURROW_CONTEXT_UNSIGNED = 8,
    FURROW_CONTEXT_REAL = 10,
    FURROW_CONTEXT_STRING = 11
};

struct furrow_context_value {
    enum furrow_context_type type;
    uint64_t bits;
};

FURROW_INLINE struct furrow_context_value furrow_context_none(void) {
    struct furrow_context_value furrow_result = {FURROW_CONTEXT_NONE, 0};
    return furrow_result;
}

FURROW_INLINE struct furrow_context_value furrow_context_signed(int64_t furrow_number) {
    struct furrow_context_value furrow_result = {FURROW_CONTEXT_SIGNED, FURROW_CAST(uint64_t, furrow_number)};
    return furrow_result;
}

FURROW_INLINE struct furrow_context_value furrow_context_unsigned(uint64_t furrow_number) {
    struct furrow_context_value furrow_result = {FURROW_CONTEXT_UNSIGNED, furrow_number};
    return furrow_result;
}

FURROW_INLINE struct furrow_context_value furrow_context_real(double furrow_number) {
    struct furrow_context_value furrow_result = {FURROW_CONTEXT_REAL, 0};
    __builtin_memcpy(&furrow_result.bits, &furrow_number, sizeof furrow_number);
    return furrow_result;
}

/* The text must last until the tracepoint returns. A null pointer is no value. */
FURROW_INLINE struct furrow_context_value furrow_context_string(const char* furrow_text) {
    struct furrow_context_value furrow_result = {FURROW_CONTEXT_STRING,
                                                 FURROW_REINTERPRET(uintptr_t, furrow_text)};
    return furrow_result;
}

/* Called on the thread of the event, wherever that is, a signal handler included. It must not throw. Events
 * that it makes itself have no application contexts. */
typedef struct furrow_context_value (*furrow_context_reader)(void* data);

#ifdef FURROW_DISABLE
#define furrow_register_context(name, reader, data) \
    ((void)(name), (void)(reader), (void)(data), furrow_no_error())
#define furrow_unregister_context(name) ((void)(name))
FURROW_INLINE int furrow_no_error(void) { return 0; }
#else
/* `name` is "provider:name". Returns 0; or EINVAL for another kind of name, EEXIST if it is registered, or
 * ENOSPC if 64 others are. */
FURROW_API int furrow_register_context(const char* name, furrow_context_reader reader, void* data);

/* Returns once no other thread is in the reader, so that its library can be unloaded. */
FURROW_API void furrow_unregister_context(const char* name);
#endif

#endif
