/* The native macros in C: _Generic deduces the types, and a section lists the call sites. */
#ifndef FURROW_DETAIL_NATIVE_C_H
#define FURROW_DETAIL_NATIVE_C_H

#include "module.h"
#include "native_arguments.h"
#include "serialize.h"

#ifndef FURROW_TYPES
#define FURROW_TYPES(x)
#endif

FURROW_INLINE struct furrow_value furrow_signed(int64_t furrow_number) {
    return furrow_integer((uint64_t)furrow_number);
}
FURROW_INLINE struct furrow_value furrow_long_real(long double furrow_number) {
    return furrow_real((double)furrow_number);
}
FURROW_INLINE struct furrow_value furrow_float(float furrow_number) {
    return furrow_real((double)furrow_number);
}
FURROW_INLINE struct furrow_value furrow_pointer(const volatile void* furrow_target) {
    return furrow_integer((uintptr_t)furrow_target);
}

/* The text of an array of `furrow_size` characters ends with the array at the latest. 0 is for no array. */
FURROW_INLINE struct furrow_value furrow_within(size_t furrow_size, struct furrow_value furrow_text) {
    const struct furrow_field furrow_type = {FURROW_NULL, FURROW_SHAPE_ARRAY, 1, FURROW_FIELD_TEXT,
                                             0,           FURROW_NULL};
    if (furrow_size == 0) return furrow_text;
    furrow_text.count = furrow_size;
    furrow_text.count = furrow_readable(furrow_type, furrow_text);
    return furrow_text;
}

/* clang-format off */
/* The inner selection keeps the call well typed in the associations that are not chosen. */
#define FURROW_TYPE(x, type, convert) type: convert(_Generic(x, type: x, default: *(type*)furrow_no_object)),
extern void* furrow_no_object;
#define FURROW_CONVERTED(x) _Generic(x, FURROW_TYPES(x) default: x)

/* __builtin_classify_type() gives 1 to 4 for integers, characters, enumerations and _Bool, 5 for pointers
 * and 8 for reals. Its argument is promoted, and not evaluated. */
#define FURROW_IS_POINTER(x) (__builtin_classify_type(x) == 5)
#define FURROW_IS_INTEGER(x) ((unsigned)__builtin_classify_type(x) - 1 < 4)
#define FURROW_IS_SUPPORTED(x) \
    (FURROW_IS_POINTER(x) || __builtin_classify_type(x) == 8 || \
     (FURROW_IS_INTEGER(x) && sizeof(__builtin_choose_expr(FURROW_IS_INTEGER(x), x, 0) + 0) <= 8))

/* A type's size in its lowest byte, its flags above. Only gcc's bit-fields reach `default` as integers. */
#define FURROW_KIND(size, flags) ((size) | (flags) << 8)
#define FURROW_KIND_OF(x) _Generic(x, \
    _Bool: 1, unsigned char: 1, unsigned short: 2, unsigned: 4, unsigned long: 8, unsigned long long: 8, \
    char: FURROW_KIND(1, (char)-1 < 1 ? FURROW_FIELD_SIGNED : 0), \
    signed char: FURROW_KIND(1, FURROW_FIELD_SIGNED), short: FURROW_KIND(2, FURROW_FIELD_SIGNED), \
    int: FURROW_KIND(4, FURROW_FIELD_SIGNED), long: FURROW_KIND(8, FURROW_FIELD_SIGNED), \
    long long: FURROW_KIND(8, FURROW_FIELD_SIGNED), float: FURROW_KIND(4, FURROW_FIELD_REAL), \
    double: FURROW_KIND(8, FURROW_FIELD_REAL), long double: FURROW_KIND(8, FURROW_FIELD_REAL), \
    char*: 0, const char*: 0, \
    default: FURROW_KIND(8, FURROW_IS_POINTER(x) ? FURROW_FIELD_HEXADECIMAL : FURROW_FIELD_SIGNED))

#define FURROW_VALUE_OF(x) __extension__ _Generic(x, \
    unsigned long: furrow_integer, unsigned long long: furrow_integer, float: furrow_float, \
    double: furrow_real, long double: furrow_long_real, char*: furrow_string, const char*: furrow_string, \
    default: __builtin_choose_expr(FURROW_IS_POINTER(x), furrow_pointer, furrow_signed))( \
        __builtin_choose_expr(FURROW_IS_SUPPORTED(x), x, 0))

/* The size of an array of characters, or 0. An array without a constant size is compatible with those of all
 * sizes. One of a single character is the old way to declare that, at the end of a structure. */
#define FURROW_IS_ARRAY(type, size) \
    (__builtin_types_compatible_p(type, char[size]) || __builtin_types_compatible_p(type, const char[size]))
#define FURROW_IS_SIZED(type) (FURROW_IS_ARRAY(type, ) && !FURROW_IS_ARRAY(type, 1))
#define FURROW_DECLARE_BOUND(name, x) \
    enum { name##_is_known = FURROW_IS_SIZED(__typeof__(__builtin_choose_expr(FURROW_IS_POINTER(x), x, 0))), \
           name = name##_is_known * sizeof(__builtin_choose_expr(name##_is_known, x, 0)) };

#define FURROW_C_VALUE(field) FURROW_CONVERTED(FURROW_EXPRESSION(field))
#define FURROW_C_CHECK(event, number, field) \
    FURROW_STATIC_ASSERT(FURROW_IS_SUPPORTED(FURROW_C_VALUE(field)), \
        "furrow: cannot record the type of field " FURROW_NAME(field) "; convert it, or list it in FURROW_TYPES"); \
    enum { furrow_kind_##number = FURROW_KIND_OF(FURROW_C_VALUE(field)) }; \
    FURROW_DECLARE_BOUND(furrow_bound_##number, FURROW_C_VALUE(field))
#define FURROW_C_DESCRIBE(event, number, field) \
    {FURROW_MARKED_NAME(field), furrow_kind_##number == 0 ? FURROW_SHAPE_STRING : FURROW_SHAPE_NUMBER, \
     furrow_kind_##number & 255, furrow_kind_##number >> 8, 0, FURROW_NULL},
#define FURROW_C_TYPE(number) furrow_fields[sizeof furrow_fields / sizeof *furrow_fields - 1 - number]
#define FURROW_C_EFFECTS(event, number, field) | FURROW_HAS_EFFECTS(FURROW_C_VALUE(field)) * 1ULL << number
#define FURROW_C_EVALUATE(event, number, field) \
    struct furrow_value furrow_value_##number = furrow_copy_if( \
        furrow_kind_##number == 0 && FURROW_HAS_LATER_EFFECTS(number), &furrow_copied, \
        furrow_within(furrow_bound_##number, FURROW_VALUE_OF(FURROW_C_VALUE(field))), 1, 1);
#define FURROW_C_TEST(event, number, field) FURROW_TEST(FURROW_C_TYPE(number), furrow_value_##number);
#define FURROW_C_MEASURE(event, number, field) \
    furrow_size += furrow_measure_short(FURROW_C_TYPE(number), &furrow_value_##number);
#define FURROW_C_PUT(event, number, field) \
    furrow_to = furrow_put(furrow_to, FURROW_C_TYPE(number), furrow_value_##number);
#define FURROW_C_LIST(event, number, field) furrow_value_##number,

#if defined(__x86_64__)
#define FURROW_READ_ADDRESS "lea {0(%%rip), %0|%0, [rip]}"
#else
#define FURROW_READ_ADDRESS "adr %0, ."
#endif
FURROW_INLINE const void* furrow_here(void) {
    const void* furrow_instruction;
    __asm__ __volatile__(FURROW_READ_ADDRESS : "=r"(furrow_instruction));
    return furrow_instruction;
}

#define FURROW_C_SITE(site, level, name, fields, spelling, ends_scope) \
    static const int furrow_level = level; \
    static const struct furrow_description furrow_about = \
        {sizeof furrow_about, name, fields, &furrow_level, FURROW_NULL, 0, FURROW_NULL, spelling, ends_scope}; \
    static struct furrow_event site = {FURROW_STATE_OFF, FURROW_NULL, &furrow_about}; \
    FURROW_SECTION_ENTRY(struct furrow_event, furrow_events, furrow_entry) = &site

#define FURROW_EMIT(level, spelling, ...) FURROW_C_EMIT(level, "", spelling, , __VA_ARGS__)
/* `then` are statements that follow the writing. */
#define FURROW_C_EMIT(level, suffix, spelling, then, ...) \
    do { \
        FURROW_CHECK_COUNT(__VA_ARGS__); \
        FURROW_EACH(FURROW_C_CHECK, __VA_ARGS__) \
        static const struct furrow_field furrow_fields[] = { \
            FURROW_EACH(FURROW_C_DESCRIBE, __VA_ARGS__) {FURROW_NULL, 0, 0, 0, 0, FURROW_NULL}}; \
        FURROW_C_SITE(furrow_site, level, "" FURROW_FIRST(__VA_ARGS__) suffix, furrow_fields, spelling, 0); \
        if (FURROW_IS_ON(furrow_site)) { \
            FURROW_DECLARE_EFFECTS(FURROW_EACH(FURROW_C_EFFECTS, __VA_ARGS__)); \
            FURROW_DECLARE_COPIES(furrow_effects != 0); \
            FURROW_EACH(FURROW_C_EVALUATE, __VA_ARGS__) \
            int furrow_way; \
            FURROW_PREFILTER(&furrow_site, furrow_way, FURROW_EACH(FURROW_C_TEST, __VA_ARGS__)); \
            FURROW_SERIALIZE(&furrow_site, furrow_way, furrow_here(), \
                             FURROW_EACH(FURROW_C_MEASURE, __VA_ARGS__), FURROW_EACH(FURROW_C_PUT, __VA_ARGS__), \
                             FURROW_EACH(FURROW_C_LIST, __VA_ARGS__)); \
            then \
        } \
    } while (0)

struct furrow_guard {
    struct furrow_scope scope;
    const struct furrow_event* end;
    uint64_t start; /* of a timed scope; 0 if the clock was not read */
};

FURROW_INLINE void furrow_end_scope(struct furrow_guard* const* furrow_of) {
    if (FURROW_MUST_CLOSE((*furrow_of)->scope, *(*furrow_of)->end))
        furrow_close_scope(&(*furrow_of)->scope, (*furrow_of)->end, FURROW_NULL);
}

FURROW_INLINE void furrow_end_timed_scope(struct furrow_guard* const* furrow_of) {
    if (FURROW_MUST_CLOSE((*furrow_of)->scope, *(*furrow_of)->end))
        furrow_close_timed_scope(&(*furrow_of)->scope, (*furrow_of)->end, (*furrow_of)->start);
}

/* A goto or a case that enters a scope past its start would have it end without a beginning. clang refuses that
 * because of the cleanup. gcc does so only where a variably modified type is visible, so here is one. */
#ifdef __clang__
#define FURROW_REFUSE_JUMPS(guard)
#else
#define FURROW_REFUSE_JUMPS(guard) \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wvla\"") \
    typedef char FURROW_JOIN(guard, _must_not_be_jumped_over)[furrow_one()] __attribute__((__unused__)); \
    _Pragma("GCC diagnostic pop")
FURROW_INLINE size_t furrow_one(void) { return 1; }
#endif

/* Two declarations, so that more may follow it in any dialect. */
#define FURROW_C_SCOPE(guard, is_timed, end_scope, level, spelling, ...) \
    FURROW_REFUSE_JUMPS(guard) \
    struct furrow_guard FURROW_JOIN(guard, _state) FURROW_UNINITIALIZED; \
    struct furrow_guard* const guard __attribute__((__cleanup__(end_scope), __unused__)) = __extension__({ \
        struct furrow_guard* const furrow_own = &FURROW_JOIN(guard, _state); \
        furrow_own->scope.owner = 0; \
        { \
            static const struct furrow_field furrow_fields[] = { \
                {"duration_ns", FURROW_SHAPE_NUMBER, 8, 0, 0, FURROW_NULL}, {FURROW_NULL, 0, 0, 0, 0, FURROW_NULL}}; \
            FURROW_C_SITE(furrow_site, level, "" FURROW_FIRST(__VA_ARGS__) "_end", furrow_fields + !is_timed, \
                          FURROW_NULL, 1); \
            furrow_own->end = &furrow_site; \
        } \
        FURROW_C_EMIT(level, "_begin", spelling, \
                      furrow_open_scope(&furrow_own->scope, &furrow_site, furrow_own->end);, __VA_ARGS__); \
        if (is_timed) furrow_own->start = FURROW_IS_ON(*furrow_own->end) ? furrow_now() : 0; \
        furrow_own; \
    })
#define FURROW_OPEN_SCOPE(guard, ...) FURROW_C_SCOPE(guard, 0, furrow_end_scope, __VA_ARGS__)
#define FURROW_OPEN_TIMED_SCOPE(guard, ...) FURROW_C_SCOPE(guard, 1, furrow_end_timed_scope, __VA_ARGS__)
/* clang-format on */

#endif
