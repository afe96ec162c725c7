/* Takes apart a field of the native macros: `expression` or `(name, expression)`. */
#ifndef FURROW_DETAIL_NATIVE_ARGUMENTS_H
#define FURROW_DETAIL_NATIVE_ARGUMENTS_H

#include "abi.h"
#include "preprocessor.h"

/* clang-format off */
/* FURROW_NAMED if the field starts with parentheses that hold a comma, else FURROW_BARE. */
#define FURROW_FORM(field) FURROW_SECOND(FURROW_FORM_PROBE field, FURROW_BARE, ~)
#define FURROW_FORM_PROBE(...) ~, FURROW_FORM_OF(FURROW_COUNT_REST(__VA_ARGS__)), ~
#define FURROW_FORM_OF(commas) FURROW_FORM_OF_(FURROW_JOIN(FURROW_NO_COMMA_, commas), FURROW_NAMED, ~)
#define FURROW_FORM_OF_(...) FURROW_SECOND_(__VA_ARGS__)
#define FURROW_NO_COMMA_0 ~, FURROW_BARE

#define FURROW_NAME(field) FURROW_JOIN(FURROW_NAME_, FURROW_FORM(field))(field)
#define FURROW_NAME_FURROW_BARE(field) #field
#define FURROW_NAME_FURROW_NAMED(field) FURROW_QUOTE(FURROW_FIRST field)

/* As furrow_description::spelling wants it. */
#define FURROW_MARKED_NAME(field) FURROW_JOIN(FURROW_MARK_, FURROW_FORM(field)) FURROW_NAME(field)
#define FURROW_MARK_FURROW_BARE
#define FURROW_MARK_FURROW_NAMED ","

#define FURROW_EXPRESSION(field) FURROW_JOIN(FURROW_EXPRESSION_, FURROW_FORM(field))(field)
#define FURROW_EXPRESSION_FURROW_BARE(field) (field)
#define FURROW_EXPRESSION_FURROW_NAMED(field) (FURROW_AFTER_NAME field)
#define FURROW_AFTER_NAME(name, ...) __VA_ARGS__

/* A bit for each field whose expression has side effects. The fields are numbered downwards. */
#define FURROW_DECLARE_EFFECTS(...) const unsigned long long furrow_effects __attribute__((__unused__)) = 0 __VA_ARGS__
#define FURROW_HAS_LATER_EFFECTS(number) ((furrow_effects & ((1ULL << number) - 1)) != 0)

/* open(guard, ...) with a name for the guard that nothing else has, even on the same line. */
#if defined(__clang__)
#if __has_warning("-Wc2y-extensions")
#define FURROW_ALLOW_COUNTER _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wc2y-extensions\"")
#define FURROW_COUNTER_USED _Pragma("clang diagnostic pop")
#endif
#endif
#ifndef FURROW_ALLOW_COUNTER
#define FURROW_ALLOW_COUNTER
#define FURROW_COUNTER_USED
#endif
#define FURROW_GUARD(open, ...) FURROW_ALLOW_COUNTER FURROW_GUARD_(open, __COUNTER__, __VA_ARGS__)
#define FURROW_GUARD_(open, number, ...) FURROW_COUNTER_USED open(FURROW_JOIN(furrow_scope_, number), __VA_ARGS__)

#define FURROW_CHECK_COUNT(...) \
    FURROW_STATIC_ASSERT(FURROW_SECOND(FURROW_JOIN(FURROW_FIELDS_, FURROW_COUNT_REST(__VA_ARGS__)), 1, ~), \
                         "furrow: an event takes at most 32 fields")
#define FURROW_FIELDS_33 ~, 0
/* clang-format on */

#endif
