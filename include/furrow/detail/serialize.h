/* The serializer that every probe inlines. With constant shapes and sizes, each function folds to a few
 * instructions. The runtime has its twin, driven by the event's description, for the other cases. */
#ifndef FURROW_DETAIL_SERIALIZE_H
#define FURROW_DETAIL_SERIALIZE_H

#include "prefilter.h"

/* Larger payloads are left to the runtime. The shortcut copies whole blocks of 32 bytes. */
enum { FURROW_LARGEST_PAYLOAD = 512 };
struct furrow_buffer {
    unsigned char bytes[FURROW_LARGEST_PAYLOAD];
} __attribute__((__aligned__(16)));

/* Spares the buffer the zeroing of -ftrivial-auto-var-init, which costs more than an event. */
#if __has_attribute(__uninitialized__)
#define FURROW_UNINITIALIZED __attribute__((__uninitialized__))
#else
#define FURROW_UNINITIALIZED
#endif
#define FURROW_BUFFER(name) struct furrow_buffer name FURROW_UNINITIALIZED

FURROW_INLINE struct furrow_value furrow_integer(uint64_t furrow_bits) {
    struct furrow_value furrow_result = {furrow_bits, 0};
    return furrow_result;
}

FURROW_INLINE struct furrow_value furrow_real(double furrow_number) {
    struct furrow_value furrow_result = {0, 0};
    __builtin_memcpy(&furrow_result.bits, &furrow_number, sizeof furrow_number);
    return furrow_result;
}

FURROW_INLINE struct furrow_value furrow_elements(const volatile void* furrow_first, size_t furrow_count) {
    struct furrow_value furrow_result = {FURROW_REINTERPRET(uintptr_t, furrow_first), furrow_count};
    return furrow_result;
}

FURROW_INLINE struct furrow_value furrow_string(const char* furrow_text) {
    return furrow_elements(furrow_text ? furrow_text : "(null)", FURROW_UNMEASURED);
}

FURROW_INLINE const char* furrow_address(struct furrow_value furrow_of) {
    return FURROW_REINTERPRET(const char*, furrow_of.bits);
}

/* Each field is recorded as it was when its expression had been evaluated, even if a later one reuses its
 * buffer, as a second call of inet_ntoa() does. So such a field is copied at once. Only an expression with
 * side effects can be the cause, and for all others the compiler drops what follows. This does not evaluate
 * it. */
#define FURROW_HAS_EFFECTS(...) (!__builtin_constant_p((FURROW_CAST(void, (__VA_ARGS__)), 1)))

/* Null if the probe makes none, so that the compiler drops all of it. */
FURROW_INLINE void furrow_end_copies(struct furrow_copies* const* furrow_made) {
    if (*furrow_made && (*furrow_made)->last) furrow_free_copies(*furrow_made);
}

#ifdef __cplusplus
/* g++ ends the program if a thread is cancelled asynchronously in a function that has a destructor to run. So
 * there is one only where it `is_needed`. */
extern "C++" {
template <bool furrow_is_needed>
struct furrow_owned_copies {
    struct furrow_copies made;
};
template <>
struct furrow_owned_copies<true> {
    struct furrow_copies made;
    __attribute__((__always_inline__, __no_instrument_function__)) ~furrow_owned_copies() {
        if (made.last) furrow_free_copies(&made);
    }
};
}
#define FURROW_DECLARE_COPIES(is_needed)                                                    \
    struct furrow_copy_space furrow_space FURROW_UNINITIALIZED;                             \
    furrow_owned_copies<(is_needed)> furrow_owned = {{furrow_space.bytes, 0, FURROW_NULL}}; \
    struct furrow_copies& furrow_copied __attribute__((__unused__)) = furrow_owned.made
#else
#define FURROW_DECLARE_COPIES(is_needed)                                                                   \
    struct furrow_copy_space furrow_space FURROW_UNINITIALIZED;                                            \
    struct furrow_copies furrow_copied = {furrow_space.bytes, 0, FURROW_NULL};                             \
    struct furrow_copies* const furrow_owned __attribute__((__cleanup__(furrow_end_copies), __unused__)) = \
        (is_needed) ? &furrow_copied : FURROW_NULL
#endif

FURROW_INLINE struct furrow_value furrow_copy_if(int furrow_is_needed, struct furrow_copies* furrow_made,
                                                 struct furrow_value furrow_of, size_t furrow_element_size,
                                                 int furrow_is_text) {
    return furrow_is_needed
               ? furrow_copy_elements(furrow_made, furrow_of, furrow_element_size, furrow_is_text)
               : furrow_of;
}

/* strlen(), without the jump through the procedure linkage table. */
FURROW_API size_t furrow_strlen(const char* text) __asm__("strlen") __attribute__((__pure__, __nothrow__));

FURROW_INLINE size_t furrow_length(const char* furrow_text) {
    return __builtin_constant_p(__builtin_strlen(furrow_text)) ? __builtin_strlen(furrow_text)
                                                               : furrow_strlen(furrow_text);
}

/* The bytes that a field takes, or some number past any limit. Settles the length of a string. */
FURROW_INLINE size_t furrow_measure(struct furrow_field furrow_type, struct furrow_value* furrow_of) {
    const size_t furrow_too_many = FURROW_CAST(size_t, 1) << 40;
    if (furrow_type.flags & FURROW_FIELD_UNWRITTEN) return 0;
    if (furrow_type.shape == FURROW_SHAPE_NUMBER) return furrow_type.number_size;
    if (furrow_type.shape == FURROW_SHAPE_STRING && furrow_of->count == FURROW_UNMEASURED) {
        furrow_of->count = furrow_length(furrow_address(*furrow_of));
    } else if (furrow_of->count > furrow_too_many) {
        return furrow_too_many;
    }
    if (furrow_type.shape == FURROW_SHAPE_STRING) return sizeof(uint32_t) + furrow_of->count;
    return (furrow_type.shape == FURROW_SHAPE_SEQUENCE ? furrow_type.length : 0) +
           furrow_of->count * furrow_type.number_size;
}

#if defined(__x86_64__) && defined(FURROW_MOVE_16)
/* A bit for each null byte among the aligned 16 at that address. They lie in one page, so they can be read if
 * one of them can. The load is assembly, since sanitizers would object to those that are not the string's. */
FURROW_INLINE unsigned furrow_null_bytes(uintptr_t furrow_block) {
    typedef char furrow_vector __attribute__((__vector_size__(16)));
    const furrow_vector furrow_nulls = {0};
    furrow_vector furrow_bytes;
    __asm__ __volatile__(FURROW_MOVE_16 "{(%1), %0|%0, [%1]}"
                         : "=x"(furrow_bytes)
                         : "r"(furrow_block)
                         : "memory");
    return FURROW_CAST(unsigned, __builtin_ia32_pmovmskb128(
                                     FURROW_REINTERPRET(furrow_vector, furrow_bytes == furrow_nulls)));
}

/* The length, or any number above FURROW_LARGEST_PAYLOAD if it is that long. A call of strlen() would have
 * the probe save and restore its registers, for events that a filter rejects too. */
FURROW_INLINE size_t furrow_short_length(const char* furrow_text) {
    const uintptr_t furrow_first = FURROW_REINTERPRET(uintptr_t, furrow_text);
    unsigned furrow_found;
    size_t furrow_done = 0;
    if (__builtin_constant_p(__builtin_strlen(furrow_text))) return __builtin_strlen(furrow_text);
    furrow_found = furrow_null_bytes(furrow_first >> 4 << 4) >> (furrow_first & 15);
    if (furrow_found == 0) {
        furrow_done -= furrow_first & 15;
        do {
            furrow_done += 16;
            if (furrow_done > FURROW_LARGEST_PAYLOAD) return furrow_done;
            furrow_found = furrow_null_bytes(furrow_first + furrow_done);
        } while (furrow_found == 0);
    }
    return furrow_done + FURROW_CAST(unsigned, __builtin_ctz(furrow_found));
}
#else
#define furrow_short_length furrow_length
#endif

/* furrow_measure() for a probe, which leaves a long string to the runtime. */
FURROW_INLINE size_t furrow_measure_short(struct furrow_field furrow_type, struct furrow_value* furrow_of) {
    if (furrow_type.shape == FURROW_SHAPE_STRING && !(furrow_type.flags & FURROW_FIELD_UNWRITTEN) &&
        furrow_of->count == FURROW_UNMEASURED) {
        const size_t furrow_found = furrow_short_length(furrow_address(*furrow_of));
        if (furrow_found <= FURROW_LARGEST_PAYLOAD) furrow_of->count = furrow_found;
        return sizeof(uint32_t) + furrow_found;
    }
    return furrow_measure(furrow_type, furrow_of);
}

FURROW_INLINE unsigned char* furrow_put_integer(unsigned char* furrow_to, uint64_t furrow_bits,
                                                size_t furrow_size) {
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8
#error "Furrow supports 64-bit little-endian targets"
#endif
    __builtin_memcpy(furrow_to, &furrow_bits, furrow_size);
    return furrow_to + furrow_size;
}

/* A number whose low bytes are those to be written. */
FURROW_INLINE uint64_t furrow_narrowed(struct furrow_field furrow_type, uint64_t furrow_bits) {
    if ((furrow_type.flags & FURROW_FIELD_REAL) && furrow_type.number_size == sizeof(float)) {
        double furrow_wide;
        float furrow_narrow;
        __builtin_memcpy(&furrow_wide, &furrow_bits, sizeof furrow_wide);
        furrow_narrow = FURROW_CAST(float, furrow_wide);
        __builtin_memcpy(&furrow_bits, &furrow_narrow, sizeof furrow_narrow);
    }
    return furrow_bits;
}

/* Overlapping moves, with no call, for what fits a probe's buffer. */
FURROW_INLINE unsigned char* furrow_put_bytes(unsigned char* furrow_to, const char* furrow_from,
                                              size_t furrow_size) {
    size_t furrow_done = 0;
    if (__builtin_constant_p(furrow_size)) {
        if (furrow_size != 0) __builtin_memcpy(furrow_to, furrow_from, furrow_size);
        return furrow_to + furrow_size;
    }
    /* Hides the bound, and the size of the source from warnings about the branches not taken. */
    __asm__("" : "+r"(furrow_size), "+r"(furrow_from));
    if (furrow_size >= 16) {
        do {
            __builtin_memcpy(furrow_to + furrow_done, furrow_from + furrow_done, 16);
            __asm__("" : "+r"(furrow_done)); /* or the loop would become a call */
        } while ((furrow_done += 16) + 16 < furrow_size);
        __builtin_memcpy(furrow_to + furrow_size - 16, furrow_from + furrow_size - 16, 16);
    } else if (furrow_size >= 8) {
        __builtin_memcpy(furrow_to, furrow_from, 8);
        __builtin_memcpy(furrow_to + furrow_size - 8, furrow_from + furrow_size - 8, 8);
    } else if (furrow_size >= 4) {
        __builtin_memcpy(furrow_to, furrow_from, 4);
        __builtin_memcpy(furrow_to + furrow_size - 4, furrow_from + furrow_size - 4, 4);
    } else if (furrow_size != 0) {
        __builtin_memcpy(furrow_to, furrow_from, 1);
        __builtin_memcpy(furrow_to + furrow_size / 2, furrow_from + furrow_size / 2, 1);
        __builtin_memcpy(furrow_to + furrow_size - 1, furrow_from + furrow_size - 1, 1);
    }
    return furrow_to + furrow_size;
}

/* How many of the bytes come from the program; zeros follow. Text may end before its declared length. */
FURROW_INLINE size_t furrow_readable(struct furrow_field furrow_type, struct furrow_value furrow_of) {
    const char* furrow_first = furrow_address(furrow_of);
    const char* furrow_end;
    if (!furrow_first) return 0;
    if (!(furrow_type.flags & FURROW_FIELD_TEXT)) return furrow_of.count * furrow_type.number_size;
    __asm__("" : "+r"(furrow_first));
    furrow_end = FURROW_CAST(const char*, __builtin_memchr(furrow_first, 0, furrow_of.count));
    return furrow_end ? FURROW_CAST(size_t, furrow_end - furrow_first) : furrow_of.count;
}

/* Writes exactly what furrow_measure() said, whatever has happened to the bytes since. */
FURROW_INLINE unsigned char* furrow_put(unsigned char* furrow_to, struct furrow_field furrow_type,
                                        struct furrow_value furrow_of) {
    size_t furrow_size = furrow_of.count * furrow_type.number_size;
    size_t furrow_taken;
    if (furrow_type.flags & FURROW_FIELD_UNWRITTEN) return furrow_to;
    if (furrow_type.shape == FURROW_SHAPE_NUMBER) {
        return furrow_put_integer(furrow_to, furrow_narrowed(furrow_type, furrow_of.bits),
                                  furrow_type.number_size);
    }
    if (furrow_type.shape == FURROW_SHAPE_STRING) {
        furrow_to = furrow_put_integer(furrow_to, furrow_of.count, sizeof(uint32_t));
        return furrow_put_bytes(furrow_to, furrow_address(furrow_of), furrow_of.count);
    }
    if (furrow_type.shape == FURROW_SHAPE_SEQUENCE) {
        furrow_to = furrow_put_integer(furrow_to, furrow_of.count, furrow_type.length);
    }
    furrow_taken = furrow_readable(furrow_type, furrow_of);
    furrow_put_bytes(furrow_to, furrow_address(furrow_of), furrow_taken);
    if (furrow_taken < furrow_size) __builtin_memset(furrow_to + furrow_taken, 0, furrow_size - furrow_taken);
    return furrow_to + furrow_size;
}

FURROW_INLINE void furrow_commit(const struct furrow_event* furrow_which, unsigned char* furrow_payload,
                                 size_t furrow_size, const void* furrow_caller) {
    if (__builtin_expect(!furrow_take_shortcut(furrow_which, furrow_payload, furrow_size), 0))
        furrow_write(furrow_which, furrow_size != 0 ? furrow_payload : FURROW_NULL, furrow_size,
                     furrow_caller);
}

#define FURROW_MUST_CLOSE(scope, end) \
    __builtin_expect(((scope).owner | FURROW_CAST(unsigned, FURROW_STATE_OF(end))) != 0, 0)

/* `furrow_start` is 0 if the clock was not read. */
FURROW_INLINE void furrow_close_timed_scope(const struct furrow_scope* furrow_open,
                                            const struct furrow_event* furrow_end, uint64_t furrow_start) {
    struct furrow_value furrow_duration = furrow_integer(furrow_start == 0 ? 0 : furrow_now() - furrow_start);
    furrow_close_scope(furrow_open, furrow_end, &furrow_duration);
}

/* The body of a probe, once its values are in local variables and FURROW_PREFILTER has set `way`. The last
 * three arguments are the statements that add to `furrow_size`, that advance `furrow_to`, and the
 * initializers of the values. */
#define FURROW_SERIALIZE(event, way, caller, measure, put, ...)                             \
    do {                                                                                    \
        size_t furrow_size = 0;                                                             \
        if (__builtin_expect((way) == FURROW_STATE_PLAIN, 1)) {                             \
            measure if (__builtin_expect(furrow_size <= FURROW_LARGEST_PAYLOAD, 1)) {       \
                FURROW_BUFFER(furrow_record);                                               \
                unsigned char* furrow_to __attribute__((__unused__)) = furrow_record.bytes; \
                put furrow_commit(event, furrow_record.bytes, furrow_size, caller);         \
                break;                                                                      \
            }                                                                               \
        }                                                                                   \
        if ((way) != FURROW_STATE_OFF) {                                                    \
            struct furrow_value furrow_values[] = {__VA_ARGS__{0, 0}};                      \
            furrow_write_values(event, furrow_values, caller);                              \
        }                                                                                   \
    } while (0)

#endif
