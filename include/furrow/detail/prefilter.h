/* The tests with which a probe rejects most of the events that filters would, without a call. The runtime
 * derives them from the filters. Whatever they let through goes to the filters themselves. */
#ifndef FURROW_DETAIL_PREFILTER_H
#define FURROW_DETAIL_PREFILTER_H

#include "shortcut.h"

/* An integer is inside if it is from `low` to `low + width`, modulo 2^64. A string is inside if it starts
 * with the bytes of `low`, from the lowest up to the first null byte. */
struct furrow_range {
    uint64_t low;
    uint64_t width;
};

enum {
    FURROW_PREFILTER_FIELDS = 24, /* only so many of an event's first fields can be tested */
    FURROW_PREFILTER_TESTS = 4,   /* and only so many of those at once */
    /* The bits of furrow_prefilter::control. Each test gives 1 for "outside". These outcomes, the first one
     * highest, are the number of a bit below 16, which is set if all filters reject such an event. */
    FURROW_PREFILTER_FIRST_FIELD = 16, /* a bit for each field that is tested */
    FURROW_PREFILTER_VERSION = 40,     /* a count of the changes */
    FURROW_PREFILTER_HAS_UNFILTERED =
        63 /* the sign: a channel without filters takes the event all the same */
};

/* It is never freed, but changed in place: the runtime clears `control` first, and sets it last. */
struct furrow_prefilter {
    uint64_t control;
    struct furrow_range
        ranges[FURROW_PREFILTER_FIELDS]; /* by field; only those of the event's fields exist */
};

/* What furrow_event::runtime points to once the event's state has been FURROW_STATE_PREFILTERED. */
struct furrow_prefiltered_route {
    struct furrow_route route;
    const struct furrow_prefilter* prefilter;
};

/* One event's way through a prefilter. */
struct furrow_trial {
    const struct furrow_prefilter* prefilter;
    uint64_t control;
    unsigned outcomes;
    unsigned fields; /* that have had their turn */
};

/* The caller has acquired the state, and with it both pointers. Acquire: the ranges are those of `control`,
 * or newer. */
FURROW_INLINE struct furrow_trial furrow_begin_trial(const struct furrow_event* furrow_which) {
    struct furrow_trial furrow_new = {FURROW_NULL, 0, 0, 0};
    furrow_new.prefilter =
        FURROW_CAST(const struct furrow_prefiltered_route*, furrow_which->runtime)->prefilter;
    furrow_new.control = __atomic_load_n(&furrow_new.prefilter->control, __ATOMIC_ACQUIRE);
    return furrow_new;
}

/* No byte of a prefix is null, so this stops at a string's end. */
FURROW_INLINE int furrow_starts_with(struct furrow_value furrow_text, uint64_t furrow_prefix) {
    const unsigned char* furrow_at = FURROW_REINTERPRET(const unsigned char*, furrow_text.bits);
    size_t furrow_done = 0;
    __asm__("" : "+r"(furrow_at)); /* hides the size of a literal from warnings */
    for (; furrow_prefix != 0; ++furrow_done, furrow_prefix >>= 8) {
        if (furrow_text.count != FURROW_UNMEASURED && furrow_done >= furrow_text.count) return 0;
        if (furrow_at[furrow_done] != (furrow_prefix & 255)) return 0;
    }
    return 1;
}

FURROW_INLINE int furrow_can_be_tested(struct furrow_field furrow_type) {
    return furrow_type.shape <= FURROW_SHAPE_STRING &&
           !(furrow_type.flags & (FURROW_FIELD_REAL | FURROW_FIELD_BIG_ENDIAN));
}

/* For each field in turn. With a constant type, it is false at compile time for those that cannot be tested.
 */
FURROW_INLINE int furrow_is_tested(struct furrow_trial* furrow_own, struct furrow_field furrow_type) {
    const unsigned furrow_number = furrow_own->fields++;
    int furrow_bit;
    if (furrow_number >= FURROW_PREFILTER_FIELDS || !furrow_can_be_tested(furrow_type)) return 0;
    furrow_bit = furrow_own->control >> (FURROW_PREFILTER_FIRST_FIELD + furrow_number) & 1;
    /* The loop over a string's bytes is best kept out of the way. */
    return furrow_type.shape == FURROW_SHAPE_STRING ? __builtin_expect(furrow_bit, 0) != 0 : furrow_bit;
}

FURROW_INLINE void furrow_test(struct furrow_trial* furrow_own, struct furrow_field furrow_type,
                               struct furrow_value furrow_of) {
    const struct furrow_range* furrow_its = &furrow_own->prefilter->ranges[furrow_own->fields - 1];
    const int furrow_is_outside = furrow_type.shape == FURROW_SHAPE_STRING
                                      ? !furrow_starts_with(furrow_of, furrow_its->low)
                                      : furrow_its->width < furrow_of.bits - furrow_its->low;
    furrow_own->outcomes = 2 * furrow_own->outcomes + FURROW_CAST(unsigned, furrow_is_outside);
}

/* The fence keeps the loads of the ranges before the second load of `control`, which so tells whether the
 * runtime has changed any of them meanwhile. It is written out because ThreadSanitizer warns of the built-in
 * one. x86 keeps loads in order. */
FURROW_INLINE int furrow_is_rejected(const struct furrow_trial* furrow_own) {
#if defined(__aarch64__)
    __asm__ __volatile__("dmb ishld" : : : "memory");
#else
    __asm__ __volatile__("" : : : "memory");
#endif
    return __builtin_expect(furrow_own->control >> furrow_own->outcomes & 1, 1) &&
           __builtin_expect(
               furrow_own->control == __atomic_load_n(&furrow_own->prefilter->control, __ATOMIC_RELAXED), 1);
}

/* A field's turn in FURROW_PREFILTER. `value` is evaluated only if it is tested. */
#define FURROW_TEST(type, value) \
    (furrow_is_tested(&furrow_tried, type) ? furrow_test(&furrow_tried, type, value) : FURROW_CAST(void, 0))

/* Sets `way` to the event's state, or to what that comes to for this event. `tests` has a FURROW_TEST for
 * each field. Acquire: the state comes after the pointers that it allows the probe to follow. */
#define FURROW_PREFILTER(event, way, tests)                                                          \
    do {                                                                                             \
        (way) = __atomic_load_n(&(event)->state, __ATOMIC_ACQUIRE);                                  \
        if ((way) != FURROW_STATE_PLAIN && __builtin_expect((way) == FURROW_STATE_PREFILTERED, 1)) { \
            struct furrow_trial furrow_tried = furrow_begin_trial(event);                            \
            tests if (furrow_is_rejected(&furrow_tried)) {                                           \
                (way) = __builtin_expect(FURROW_CAST(int64_t, furrow_tried.control) < 0, 0)          \
                            ? FURROW_STATE_PLAIN                                                     \
                            : FURROW_STATE_OFF;                                                      \
            }                                                                                        \
        }                                                                                            \
    } while (0)

#endif
