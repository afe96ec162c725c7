/* The binary interface between instrumented code and libfurrow.so. Programs do not use it directly, but it
 * is compiled into them: nothing here may change, and a structure grows only past its `size` member. */
#ifndef FURROW_DETAIL_ABI_H
#define FURROW_DETAIL_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define FURROW_EXTERN extern "C"
#if __cplusplus >= 201103L
#define FURROW_NULL nullptr
#else
#define FURROW_NULL __null
#endif
#define FURROW_CAST(type, value) static_cast<type>(value)
#define FURROW_REINTERPRET(type, value) reinterpret_cast<type>(value)
#define FURROW_STATIC_ASSERT(condition, message) static_assert(condition, message)
#else
#define FURROW_EXTERN extern
#define FURROW_NULL ((void*)0)
#define FURROW_CAST(type, value) ((type)(value))
#define FURROW_REINTERPRET(type, value) ((type)(value))
#define FURROW_STATIC_ASSERT(condition, message) __extension__ _Static_assert(condition, message)
#endif

#define FURROW_VISIBLE __attribute__((__visibility__("default")))
#define FURROW_HIDDEN __attribute__((__visibility__("hidden")))
#define FURROW_UNTRACED __attribute__((__no_instrument_function__))
#define FURROW_INLINE static __inline__ __attribute__((__always_inline__, __unused__)) FURROW_UNTRACED

/* Saves the jump through the procedure linkage table, and the loader's work in the first event. */
#if __has_attribute(__noplt__)
#define FURROW_API FURROW_EXTERN FURROW_VISIBLE __attribute__((__noplt__))
#else
#define FURROW_API FURROW_EXTERN FURROW_VISIBLE
#endif

#define FURROW_LIBRARY_NAME "libfurrow.so.1"

enum furrow_shape {
    FURROW_SHAPE_NUMBER,
    FURROW_SHAPE_STRING,
    FURROW_SHAPE_ARRAY,    /* `length` numbers */
    FURROW_SHAPE_SEQUENCE, /* a count of `length` bytes, then that many numbers */
    FURROW_SHAPE_STRUCTURE /* groups the `length` fields that follow; has no value of its own */
};

enum furrow_field_flag {
    FURROW_FIELD_SIGNED = 1,
    FURROW_FIELD_REAL = 2,
    FURROW_FIELD_HEXADECIMAL = 4,
    FURROW_FIELD_BIG_ENDIAN = 8,
    FURROW_FIELD_TEXT = 16,
    FURROW_FIELD_UNWRITTEN = 32, /* for filters only */
    /* A sequence that the 64 bits before it identify. A stream's file has it empty after the first time. */
    FURROW_FIELD_ONCE = 64
};

/* Names the values from `first` to `last`. A list of labels ends with one that has no text. */
struct furrow_label {
    const char* text;
    uint64_t first;
    uint64_t last;
    int follows; /* the value after the previous label's, in place of `first` and `last` */
};

/* A list of fields ends with one that has no name. */
struct furrow_field {
    const char* name;
    uint8_t shape;
    uint8_t number_size; /* bytes */
    uint16_t flags;
    uint32_t length;
    const struct furrow_label* labels;
};

struct furrow_description {
    size_t size; /* of this structure */
    const char* name;
    const struct furrow_field* fields;
    const int* level;       /* null for the default */
    const char* const* uri; /* null for none */
    /* For tracepoints that find their provider at run time: its function, and that function's parameters. */
    void (*probe)(void);
    const char* signature;
    /* The event's name and fields as the program spells them, before macros are expanded; null if unknown. A
     * field's own name then starts with a comma if it was given as (name, expression). */
    const char* spelling;
    int ends_scope; /* the event is written by furrow_close_scope() */
};

enum furrow_state {
    FURROW_STATE_OFF,
    FURROW_STATE_PLAIN,        /* serializing in the probe is the quickest way */
    FURROW_STATE_FILTERED,     /* furrow_write_values() may save the serializing */
    FURROW_STATE_UNREGISTERED, /* a C++ call site whose turn in static initialization has not come yet */
    FURROW_STATE_PREFILTERED,  /* filtered, and the probe may ask the event's furrow_prefilter first */
    FURROW_STATE_SEVERAL       /* a copy of the first of several providers' events; see furrow_tracepoint */
};

/* The runtime writes `state` and `runtime`. */
struct furrow_event {
    int state;
    void* runtime; /* starts with a furrow_route */
    const struct furrow_description* description;
};

/* What LTTng's call sites test. `event` is fixed at link time or, if null at first, set by the runtime for
 * as long as a provider of the same name and signature is loaded. An event in FURROW_STATE_SEVERAL is
 * followed by pointers to those of all such providers, and a null pointer. */
struct furrow_tracepoint {
    int state;
    uint32_t size; /* of this structure */
    struct furrow_event* event;
    const char* name;
    const char* signature;
    /* Between the two calls the provider is not unloaded. Null until the tracepoint is registered. */
    uint64_t (*enter)(void);
    void (*leave)(uint64_t entered);
};

/* One field's value. `bits` is an integer extended to 64 bits, a double, or the address of the elements. */
struct furrow_value {
    uint64_t bits;
    size_t count; /* of elements; FURROW_UNMEASURED for a string that ends with a null byte */
};
#define FURROW_UNMEASURED (~FURROW_CAST(size_t, 0))

/* `module` is any address that stands for the executable or shared library. The runtime writes to what was
 * registered under it until furrow_unregister(); the events keep working after that, in their last state. */
FURROW_API void furrow_register_events(const void* module, struct furrow_event* const* begin,
                                       struct furrow_event* const* end);
FURROW_API void furrow_register_tracepoints(const void* module, struct furrow_tracepoint* const* begin,
                                            struct furrow_tracepoint* const* end);
/* `description` need not outlive the call. */
FURROW_API void furrow_register_event(const void* module, struct furrow_event* event,
                                      const struct furrow_description* description);
FURROW_API void furrow_unregister(const void* module);

/* `payload` is the written fields without padding; a string is a 32-bit length and its bytes. */
FURROW_API void furrow_write(const struct furrow_event* event, const unsigned char* payload, size_t size,
                             const void* caller);
/* One value per field, the unwritten ones included. For events of any size. May change `values`. */
FURROW_API void furrow_write_values(const struct furrow_event* event, struct furrow_value* values,
                                    const void* caller);

/* What a scope remembers from its begin to its end. The program sets `owner` to 0; the rest is the runtime's.
 */
struct furrow_scope {
    uint64_t owner;
    uint64_t channels;
    uintptr_t outer;
    uint32_t number;
    uint32_t depth;
    uint64_t jumps;
    uint64_t name;
};
/* Right after `begin` has been written, whether or not a filter took it. */
FURROW_API void furrow_open_scope(struct furrow_scope* scope, const struct furrow_event* begin,
                                  const struct furrow_event* end);
/* Writes `end` as furrow_write_values() would, and wherever the begin went. Call it if `end` is on or `owner`
 * is not 0. */
FURROW_API void furrow_close_scope(const struct furrow_scope* scope, const struct furrow_event* end,
                                   struct furrow_value* values);

/* Copies of what fields point to, made where a later field's expression might write over it. */
struct furrow_copy_space {
    unsigned char bytes[256];
} __attribute__((__aligned__(16)));
struct furrow_copies {
    unsigned char* bytes; /* of a furrow_copy_space */
    size_t used;
    void* last; /* of the copies that did not fit there; null for none */
};
/* Returns the value of a copy, which lasts until furrow_free_copies() and has a null byte after it. Text is
 * copied up to its first null byte. */
FURROW_API struct furrow_value furrow_copy_elements(struct furrow_copies* copies, struct furrow_value value,
                                                    size_t element_size, int is_text);
FURROW_API void furrow_free_copies(struct furrow_copies* copies);

/* Nanoseconds of CLOCK_MONOTONIC, which strict C cannot read. */
FURROW_API uint64_t furrow_now(void);

/* Relaxed: the runtime finds out for itself whether a session still wants the event. */
#define FURROW_STATE_OF(object) __atomic_load_n(&(object).state, __ATOMIC_RELAXED)
#define FURROW_IS_ON(object) __builtin_expect(FURROW_STATE_OF(object) != FURROW_STATE_OFF, 0)

#endif
