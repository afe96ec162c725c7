/* What LTTNG_UST_TRACEPOINT_CREATE_PROBES makes of a provider header: a list of fields and a probe for each
 * class, and a description for each event. */
#ifndef FURROW_LTTNG_DETAIL_PROBES_H
#define FURROW_LTTNG_DETAIL_PROBES_H

/* The macros convert any type as C does, which strict C++ warns of. */
#ifdef __cplusplus
#pragma GCC system_header
#endif

#include <furrow/detail/module.h>
#include <furrow/detail/serialize.h>

#include "call_sites.h"
#include "fields.h"

/* clang-format off */
/* Walks a run of tuples. Two macros take turns, each leaving the other's name in front of the next tuple;
 * the last name becomes one that expands to nothing. */
#define FURROW_LTTNG_WALK(step, ...) FURROW_LTTNG_STOP(FURROW_LTTNG_##step##_ODD __VA_ARGS__)
#define FURROW_LTTNG_STOP(...) FURROW_LTTNG_STOP_(__VA_ARGS__)
#define FURROW_LTTNG_STOP_(...) __VA_ARGS__##_STOP

/* __builtin_classify_type() gives 5 for a pointer and 8 for a real. */
#define FURROW_LTTNG_NUMBER_FLAGS(type) \
    (__builtin_classify_type((type)0) == 8 ? FURROW_FIELD_REAL : \
     __builtin_classify_type((type)0) != 5 && (type)-1 < (type)1 ? FURROW_FIELD_SIGNED : 0)
/* An error about a negative size here means a field's type of more than 64 bits. */
#define FURROW_LTTNG_SIZE(type) sizeof(char[sizeof(type) <= 8 ? (int)sizeof(type) : -1])
#define FURROW_LTTNG_FIELD(name, shape, flags, type, length, labels) \
    {#name, shape, FURROW_LTTNG_SIZE(type), (flags) | FURROW_LTTNG_NUMBER_FLAGS(type), length, labels},

#define FURROW_LTTNG_DESCRIBE_ODD(shape, ...) FURROW_LTTNG_DESCRIBE_##shape(__VA_ARGS__) FURROW_LTTNG_DESCRIBE_EVEN
#define FURROW_LTTNG_DESCRIBE_EVEN(shape, ...) FURROW_LTTNG_DESCRIBE_##shape(__VA_ARGS__) FURROW_LTTNG_DESCRIBE_ODD
#define FURROW_LTTNG_DESCRIBE_ODD_STOP
#define FURROW_LTTNG_DESCRIBE_EVEN_STOP
#define FURROW_LTTNG_DESCRIBE_furrow_integer(name, flags, type, value, labels) \
    FURROW_LTTNG_FIELD(name, FURROW_SHAPE_NUMBER, flags, type, 0, labels)
#define FURROW_LTTNG_DESCRIBE_furrow_real(name, flags, type, value) \
    {#name, FURROW_SHAPE_NUMBER, sizeof(type) < 8 ? 4 : 8, (flags) | FURROW_FIELD_REAL, 0, FURROW_NULL},
#define FURROW_LTTNG_DESCRIBE_furrow_string(name, flags, value) {#name, FURROW_SHAPE_STRING, 0, flags, 0, FURROW_NULL},
#define FURROW_LTTNG_DESCRIBE_furrow_array(name, flags, type, first, count) \
    FURROW_LTTNG_FIELD(name, FURROW_SHAPE_ARRAY, flags, type, count, FURROW_NULL)
#define FURROW_LTTNG_DESCRIBE_furrow_sequence(name, flags, type, first, count_type, count) \
    FURROW_LTTNG_FIELD(name, FURROW_SHAPE_SEQUENCE, flags, type, sizeof(count_type), FURROW_NULL)
#define FURROW_LTTNG_DESCRIBE_furrow_unused(...)

/* The next walks treat all fields alike, but for the unused ones. */
#define FURROW_LTTNG_IF_USED(shape, used, unused) FURROW_SECOND(FURROW_LTTNG_IS_##shape(unused), used, ~)
#define FURROW_LTTNG_IS_furrow_unused(unused) ~, unused
#define FURROW_LTTNG_SKIP(...)
#define FURROW_LTTNG_STEP(used, shape, ...) FURROW_LTTNG_IF_USED(shape, used, FURROW_LTTNG_SKIP)(shape, __VA_ARGS__)

/* The member that holds a field's value. A field for filters alone may have the name of a written one. */
#define FURROW_LTTNG_OF(name, flags, ...) FURROW_JOIN(FURROW_SECOND(FURROW_LTTNG_OF_##flags, of_, ~), name)
#define FURROW_LTTNG_OF_FURROW_FIELD_UNWRITTEN ~, unwritten_,

#define FURROW_LTTNG_MEMBER_ODD(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_MEMBER, shape, __VA_ARGS__) FURROW_LTTNG_MEMBER_EVEN
#define FURROW_LTTNG_MEMBER_EVEN(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_MEMBER, shape, __VA_ARGS__) FURROW_LTTNG_MEMBER_ODD
#define FURROW_LTTNG_MEMBER_ODD_STOP
#define FURROW_LTTNG_MEMBER_EVEN_STOP
#define FURROW_LTTNG_MEMBER(shape, name, ...) struct furrow_value FURROW_LTTNG_OF(name, __VA_ARGS__);

/* Finds the member of the last field whose expressions have side effects. */
#define FURROW_LTTNG_EFFECTS_ODD(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_EFFECTS, shape, __VA_ARGS__) FURROW_LTTNG_EFFECTS_EVEN
#define FURROW_LTTNG_EFFECTS_EVEN(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_EFFECTS, shape, __VA_ARGS__) FURROW_LTTNG_EFFECTS_ODD
#define FURROW_LTTNG_EFFECTS_ODD_STOP
#define FURROW_LTTNG_EFFECTS_EVEN_STOP
#define FURROW_LTTNG_EFFECTS(shape, name, ...) \
    if (FURROW_LTTNG_EFFECTS_##shape(__VA_ARGS__)) furrow_last_effect = FURROW_LTTNG_PLACE(name, __VA_ARGS__);
#define FURROW_LTTNG_PLACE(name, ...) offsetof(struct furrow_fields, FURROW_LTTNG_OF(name, __VA_ARGS__))
#define FURROW_LTTNG_EFFECTS_furrow_integer(flags, type, value, labels) FURROW_HAS_EFFECTS(value)
#define FURROW_LTTNG_EFFECTS_furrow_real(flags, type, value) FURROW_HAS_EFFECTS(value)
#define FURROW_LTTNG_EFFECTS_furrow_string(flags, value) FURROW_HAS_EFFECTS(value)
#define FURROW_LTTNG_EFFECTS_furrow_array(flags, type, first, count) FURROW_HAS_EFFECTS(first)
#define FURROW_LTTNG_EFFECTS_furrow_sequence(flags, type, first, count_type, count) \
    FURROW_HAS_EFFECTS((void)(first), count)

/* Whether any has, as a constant. */
#define FURROW_LTTNG_ANY_ODD(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_ANY, shape, __VA_ARGS__) FURROW_LTTNG_ANY_EVEN
#define FURROW_LTTNG_ANY_EVEN(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_ANY, shape, __VA_ARGS__) FURROW_LTTNG_ANY_ODD
#define FURROW_LTTNG_ANY_ODD_STOP
#define FURROW_LTTNG_ANY_EVEN_STOP
#define FURROW_LTTNG_ANY(shape, name, ...) + FURROW_LTTNG_EFFECTS_##shape(__VA_ARGS__)

#define FURROW_LTTNG_EVALUATE_ODD(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_EVALUATE, shape, __VA_ARGS__) FURROW_LTTNG_EVALUATE_EVEN
#define FURROW_LTTNG_EVALUATE_EVEN(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_EVALUATE, shape, __VA_ARGS__) FURROW_LTTNG_EVALUATE_ODD
#define FURROW_LTTNG_EVALUATE_ODD_STOP
#define FURROW_LTTNG_EVALUATE_EVEN_STOP
#define FURROW_LTTNG_EVALUATE(shape, name, ...) \
    (void)(furrow_own.FURROW_LTTNG_OF(name, __VA_ARGS__) = \
        FURROW_LTTNG_VALUE_##shape(furrow_effects != 0 && FURROW_LTTNG_PLACE(name, __VA_ARGS__) + 1 <= furrow_last_effect, __VA_ARGS__)),
#define FURROW_LTTNG_VALUE_furrow_integer(is_copied, flags, type, value, labels) furrow_integer((uint64_t)(type)(value))
#define FURROW_LTTNG_VALUE_furrow_real(is_copied, flags, type, value) furrow_real((double)(value))
#define FURROW_LTTNG_VALUE_furrow_string(is_copied, flags, value) \
    furrow_copy_if(is_copied, &furrow_copied, furrow_string((const char*)(value)), 1, 1)
#define FURROW_LTTNG_VALUE_furrow_array(is_copied, flags, type, first, count) \
    furrow_copy_if(is_copied, &furrow_copied, furrow_elements(first, count), sizeof(type), (flags) & FURROW_FIELD_TEXT)
#define FURROW_LTTNG_VALUE_furrow_sequence(is_copied, flags, type, first, count_type, count) \
    FURROW_LTTNG_VALUE_furrow_array(is_copied, flags, type, first, (size_t)(count_type)(count))

#define FURROW_LTTNG_LIST_ODD(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_LIST, shape, __VA_ARGS__) FURROW_LTTNG_LIST_EVEN
#define FURROW_LTTNG_LIST_EVEN(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_LIST, shape, __VA_ARGS__) FURROW_LTTNG_LIST_ODD
#define FURROW_LTTNG_LIST_ODD_STOP
#define FURROW_LTTNG_LIST_EVEN_STOP
#define FURROW_LTTNG_LIST(shape, name, ...) furrow_own.FURROW_LTTNG_OF(name, __VA_ARGS__),

#define FURROW_LTTNG_TEST_ODD(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_TEST, shape, __VA_ARGS__) FURROW_LTTNG_TEST_EVEN
#define FURROW_LTTNG_TEST_EVEN(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_TEST, shape, __VA_ARGS__) FURROW_LTTNG_TEST_ODD
#define FURROW_LTTNG_TEST_ODD_STOP
#define FURROW_LTTNG_TEST_EVEN_STOP
#define FURROW_LTTNG_TEST(shape, name, ...) { \
        const struct furrow_field furrow_type[] = {FURROW_LTTNG_DESCRIBE_##shape(name, __VA_ARGS__)}; \
        FURROW_TEST(furrow_type[0], furrow_own.FURROW_LTTNG_OF(name, __VA_ARGS__)); \
    }

/* Without side effects, an event can be rejected before any field that is not tested is evaluated. */
#define FURROW_LTTNG_EARLY_ODD(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_EARLY, shape, __VA_ARGS__) FURROW_LTTNG_EARLY_EVEN
#define FURROW_LTTNG_EARLY_EVEN(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_EARLY, shape, __VA_ARGS__) FURROW_LTTNG_EARLY_ODD
#define FURROW_LTTNG_EARLY_ODD_STOP
#define FURROW_LTTNG_EARLY_EVEN_STOP
#define FURROW_LTTNG_EARLY(shape, name, ...) { \
        const struct furrow_field furrow_type[] = {FURROW_LTTNG_DESCRIBE_##shape(name, __VA_ARGS__)}; \
        FURROW_TEST(furrow_type[0], FURROW_LTTNG_VALUE_##shape(0, __VA_ARGS__)); \
    }

#define FURROW_LTTNG_PUT_ODD(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_PUT, shape, __VA_ARGS__) FURROW_LTTNG_PUT_EVEN
#define FURROW_LTTNG_PUT_EVEN(shape, ...) FURROW_LTTNG_STEP(FURROW_LTTNG_PUT, shape, __VA_ARGS__) FURROW_LTTNG_PUT_ODD
#define FURROW_LTTNG_PUT_ODD_STOP
#define FURROW_LTTNG_PUT_EVEN_STOP
#define FURROW_LTTNG_PUT(shape, name, ...) { \
        const struct furrow_field furrow_type[] = {FURROW_LTTNG_DESCRIBE_##shape(name, __VA_ARGS__)}; \
        furrow_to = furrow_put(furrow_to, furrow_type[0], furrow_own.FURROW_LTTNG_OF(name, __VA_ARGS__)); \
    }

#define FURROW_LTTNG_MEASURE_ODD(shape, ...) FURROW_LTTNG_MEASURE_OR_MENTION(shape)(shape, __VA_ARGS__) FURROW_LTTNG_MEASURE_EVEN
#define FURROW_LTTNG_MEASURE_EVEN(shape, ...) FURROW_LTTNG_MEASURE_OR_MENTION(shape)(shape, __VA_ARGS__) FURROW_LTTNG_MEASURE_ODD
#define FURROW_LTTNG_MEASURE_ODD_STOP
#define FURROW_LTTNG_MEASURE_EVEN_STOP
#define FURROW_LTTNG_MEASURE_OR_MENTION(shape) FURROW_LTTNG_IF_USED(shape, FURROW_LTTNG_MEASURE, FURROW_LTTNG_MENTION)
#define FURROW_LTTNG_MENTION(shape, name, flags, value) if (0) (void)(value);
#define FURROW_LTTNG_MEASURE(shape, name, ...) { \
        const struct furrow_field furrow_type[] = {FURROW_LTTNG_DESCRIBE_##shape(name, __VA_ARGS__)}; \
        furrow_size += furrow_measure_short(furrow_type[0], &furrow_own.FURROW_LTTNG_OF(name, __VA_ARGS__)); \
    }

/* Expressions with side effects are evaluated once, in order. In C++ the event is written within the same full
 * expression, so that `object.name().c_str()` is still valid then. */
#ifdef __cplusplus
#define FURROW_LTTNG_WITH_VALUES(values, ...) \
    values [&]() __attribute__((__always_inline__)) FURROW_UNTRACED { __VA_ARGS__; }()
#else
#define FURROW_LTTNG_WITH_VALUES(values, ...) values (void)0; __VA_ARGS__
#endif

#define FURROW_LTTNG_DECLARE_FIELDS(provider, name) \
    FURROW_EXTERN FURROW_LTTNG_PROVIDER_VISIBILITY const struct furrow_field \
    FURROW_LTTNG_SYMBOL(furrow_fields_, provider, name)[];

/* The first pass: enumerations, and what an event may or may not have. Weak symbols stand for the latter. */
#define FURROW_LTTNG_TYPES_furrow_class(...)
#define FURROW_LTTNG_TYPES_furrow_instance(...)
#define FURROW_LTTNG_TYPES_furrow_enum(provider, name, ...) \
    static const struct furrow_label FURROW_LTTNG_SYMBOL(furrow_enumeration_, provider, name)[] \
        __attribute__((__unused__)) = {__VA_ARGS__ {FURROW_NULL, 0, 0, 0}};
#define FURROW_LTTNG_OPTIONAL(type, kind, provider, name) \
    FURROW_EXTERN FURROW_HIDDEN __attribute__((__weak__)) type FURROW_LTTNG_SYMBOL(kind, provider, name);
#define FURROW_LTTNG_TYPES_furrow_level(provider, name, level) \
    FURROW_LTTNG_OPTIONAL(const int, furrow_level_, provider, name) \
    const int FURROW_LTTNG_SYMBOL(furrow_level_, provider, name) = level;
#define FURROW_LTTNG_TYPES_furrow_uri(provider, name, uri) \
    FURROW_LTTNG_OPTIONAL(const char* const, furrow_uri_, provider, name) \
    const char* const FURROW_LTTNG_SYMBOL(furrow_uri_, provider, name) = uri;

/* The second pass: classes and events. An instance may belong to a class of another source file. */
#define FURROW_LTTNG_PROBES_furrow_enum(...)
#define FURROW_LTTNG_PROBES_furrow_level(...)
#define FURROW_LTTNG_PROBES_furrow_uri(...)
#define FURROW_LTTNG_PROBES_furrow_class(provider, name, arguments, fields) \
    FURROW_LTTNG_DECLARE_FIELDS(provider, name) \
    FURROW_SHARED_CONSTANT const struct furrow_field FURROW_LTTNG_SYMBOL(furrow_fields_, provider, name)[] = { \
        FURROW_LTTNG_WALK(DESCRIBE, fields) {FURROW_NULL, 0, 0, 0, 0, FURROW_NULL}}; \
    FURROW_LTTNG_DECLARE_PROBE(provider, name, arguments) \
    void FURROW_LTTNG_SYMBOL(furrow_probe_, provider, name)(FURROW_LTTNG_PROBE_PARAMETERS(arguments)) { \
        struct furrow_fields { FURROW_LTTNG_WALK(MEMBER, fields) char end; } furrow_own __attribute__((__unused__)) FURROW_UNINITIALIZED; \
        size_t furrow_last_effect __attribute__((__unused__)) = 0; \
        const int furrow_effects __attribute__((__unused__)) = 0 FURROW_LTTNG_WALK(ANY, fields); \
        int furrow_way = FURROW_STATE_OFF; \
        FURROW_DECLARE_COPIES(furrow_effects != 0); \
        if (furrow_effects == 0) { \
            FURROW_PREFILTER(furrow_which, furrow_way, FURROW_LTTNG_WALK(EARLY, fields)); \
            if (furrow_way == FURROW_STATE_OFF) return; \
        } \
        FURROW_LTTNG_WALK(EFFECTS, fields) \
        FURROW_LTTNG_WITH_VALUES(FURROW_LTTNG_WALK(EVALUATE, fields), \
            if (furrow_effects != 0) FURROW_PREFILTER(furrow_which, furrow_way, FURROW_LTTNG_WALK(TEST, fields)); \
            FURROW_SERIALIZE(furrow_which, furrow_way, FURROW_LTTNG_CALLER, \
                             FURROW_LTTNG_WALK(MEASURE, fields), FURROW_LTTNG_WALK(PUT, fields), \
                             FURROW_LTTNG_WALK(LIST, fields))); \
    }
#define FURROW_LTTNG_PROBES_furrow_instance(class_provider, class_name, provider, name, arguments) \
    FURROW_LTTNG_DECLARE_FIELDS(class_provider, class_name) \
    FURROW_LTTNG_DECLARE_PROBE(class_provider, class_name, arguments) \
    FURROW_LTTNG_OPTIONAL(const int, furrow_level_, provider, name) \
    FURROW_LTTNG_OPTIONAL(const char* const, furrow_uri_, provider, name) \
    static const struct furrow_description FURROW_LTTNG_SYMBOL(furrow_description_, provider, name) = { \
        sizeof(struct furrow_description), FURROW_LTTNG_EVENT_NAME(provider, name), \
        FURROW_LTTNG_SYMBOL(furrow_fields_, class_provider, class_name), \
        &FURROW_LTTNG_SYMBOL(furrow_level_, provider, name), &FURROW_LTTNG_SYMBOL(furrow_uri_, provider, name), \
        (void (*)(void))FURROW_LTTNG_SYMBOL(furrow_probe_, class_provider, class_name), \
        FURROW_LTTNG_SIGNATURE(arguments), FURROW_NULL, 0}; \
    FURROW_LTTNG_DECLARE_EVENT(provider, name) \
    FURROW_SHARED_DATA struct furrow_event FURROW_LTTNG_SYMBOL(furrow_event_, provider, name) = { \
        FURROW_STATE_OFF, FURROW_NULL, &FURROW_LTTNG_SYMBOL(furrow_description_, provider, name)}; \
    FURROW_SECTION_ENTRY(struct furrow_event, furrow_events, \
                         FURROW_LTTNG_SYMBOL(furrow_listed_event_, provider, name)) = \
        &FURROW_LTTNG_SYMBOL(furrow_event_, provider, name);
/* clang-format on */

#endif
