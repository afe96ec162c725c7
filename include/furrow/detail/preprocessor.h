/* Loops of the preprocessor, for up to 32 fields or parameters. */
#ifndef FURROW_DETAIL_PREPROCESSOR_H
#define FURROW_DETAIL_PREPROCESSOR_H

/* clang-format off */
#define FURROW_JOIN(left, right) FURROW_JOIN_(left, right)
#define FURROW_JOIN_(left, right) left##right
#define FURROW_QUOTE(...) FURROW_QUOTE_(__VA_ARGS__)
#define FURROW_QUOTE_(...) #__VA_ARGS__
#define FURROW_SPREAD(...) __VA_ARGS__
#define FURROW_FIRST(...) FURROW_FIRST_(__VA_ARGS__, ~)
#define FURROW_FIRST_(first, ...) first
#define FURROW_SECOND(...) FURROW_SECOND_(__VA_ARGS__)
#define FURROW_SECOND_(first, second, ...) second

#define FURROW_65TH(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, \
    _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, _35, _36, _37, _38, _39, \
    _40, _41, _42, _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58, _59, \
    _60, _61, _62, _63, _64, chosen, ...) chosen

/* How many arguments follow the first; 33 if more than 32. */
#define FURROW_COUNT_REST(...) FURROW_65TH(__VA_ARGS__, 33, 33, 33, 33, 33, 33, 33, 33, \
    33, 33, 33, 33, 33, 33, 33, 33, 33, 33, 33, 33, 33, 33, 33, 33, 33, \
    33, 33, 33, 33, 33, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, \
    16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)

/* How many pairs of arguments there are. A lone argument, empty or `void`, is none; 99 means an odd number. */
#define FURROW_COUNT_PAIRS(...) FURROW_65TH(__VA_ARGS__, 32, 99, 31, 99, 30, 99, 29, 99, 28, 99, 27, \
    99, 26, 99, 25, 99, 24, 99, 23, 99, 22, 99, 21, 99, 20, 99, 19, 99, 18, 99, 17, 99, 16, \
    99, 15, 99, 14, 99, 13, 99, 12, 99, 11, 99, 10, 99, 9, 99, 8, 99, 7, 99, 6, 99, 5, 99, 4, \
    99, 3, 99, 2, 99, 1, 0, ~)

/* apply(first, number, argument) for each argument after the first. The numbers count down to 1. */
#define FURROW_EACH(apply, ...) FURROW_JOIN(FURROW_EACH_, FURROW_COUNT_REST(__VA_ARGS__))(apply, __VA_ARGS__, ~)
#define FURROW_EACH_33(f, c, ...)
#define FURROW_EACH_0(f, c, ...)
#define FURROW_EACH_1(f, c, x, ...) f(c, 1, x) FURROW_EACH_0(f, c, __VA_ARGS__)
#define FURROW_EACH_2(f, c, x, ...) f(c, 2, x) FURROW_EACH_1(f, c, __VA_ARGS__)
#define FURROW_EACH_3(f, c, x, ...) f(c, 3, x) FURROW_EACH_2(f, c, __VA_ARGS__)
#define FURROW_EACH_4(f, c, x, ...) f(c, 4, x) FURROW_EACH_3(f, c, __VA_ARGS__)
#define FURROW_EACH_5(f, c, x, ...) f(c, 5, x) FURROW_EACH_4(f, c, __VA_ARGS__)
#define FURROW_EACH_6(f, c, x, ...) f(c, 6, x) FURROW_EACH_5(f, c, __VA_ARGS__)
#define FURROW_EACH_7(f, c, x, ...) f(c, 7, x) FURROW_EACH_6(f, c, __VA_ARGS__)
#define FURROW_EACH_8(f, c, x, ...) f(c, 8, x) FURROW_EACH_7(f, c, __VA_ARGS__)
#define FURROW_EACH_9(f, c, x, ...) f(c, 9, x) FURROW_EACH_8(f, c, __VA_ARGS__)
#define FURROW_EACH_10(f, c, x, ...) f(c, 10, x) FURROW_EACH_9(f, c, __VA_ARGS__)
#define FURROW_EACH_11(f, c, x, ...) f(c, 11, x) FURROW_EACH_10(f, c, __VA_ARGS__)
#define FURROW_EACH_12(f, c, x, ...) f(c, 12, x) FURROW_EACH_11(f, c, __VA_ARGS__)
#define FURROW_EACH_13(f, c, x, ...) f(c, 13, x) FURROW_EACH_12(f, c, __VA_ARGS__)
#define FURROW_EACH_14(f, c, x, ...) f(c, 14, x) FURROW_EACH_13(f, c, __VA_ARGS__)
#define FURROW_EACH_15(f, c, x, ...) f(c, 15, x) FURROW_EACH_14(f, c, __VA_ARGS__)
#define FURROW_EACH_16(f, c, x, ...) f(c, 16, x) FURROW_EACH_15(f, c, __VA_ARGS__)
#define FURROW_EACH_17(f, c, x, ...) f(c, 17, x) FURROW_EACH_16(f, c, __VA_ARGS__)
#define FURROW_EACH_18(f, c, x, ...) f(c, 18, x) FURROW_EACH_17(f, c, __VA_ARGS__)
#define FURROW_EACH_19(f, c, x, ...) f(c, 19, x) FURROW_EACH_18(f, c, __VA_ARGS__)
#define FURROW_EACH_20(f, c, x, ...) f(c, 20, x) FURROW_EACH_19(f, c, __VA_ARGS__)
#define FURROW_EACH_21(f, c, x, ...) f(c, 21, x) FURROW_EACH_20(f, c, __VA_ARGS__)
#define FURROW_EACH_22(f, c, x, ...) f(c, 22, x) FURROW_EACH_21(f, c, __VA_ARGS__)
#define FURROW_EACH_23(f, c, x, ...) f(c, 23, x) FURROW_EACH_22(f, c, __VA_ARGS__)
#define FURROW_EACH_24(f, c, x, ...) f(c, 24, x) FURROW_EACH_23(f, c, __VA_ARGS__)
#define FURROW_EACH_25(f, c, x, ...) f(c, 25, x) FURROW_EACH_24(f, c, __VA_ARGS__)
#define FURROW_EACH_26(f, c, x, ...) f(c, 26, x) FURROW_EACH_25(f, c, __VA_ARGS__)
#define FURROW_EACH_27(f, c, x, ...) f(c, 27, x) FURROW_EACH_26(f, c, __VA_ARGS__)
#define FURROW_EACH_28(f, c, x, ...) f(c, 28, x) FURROW_EACH_27(f, c, __VA_ARGS__)
#define FURROW_EACH_29(f, c, x, ...) f(c, 29, x) FURROW_EACH_28(f, c, __VA_ARGS__)
#define FURROW_EACH_30(f, c, x, ...) f(c, 30, x) FURROW_EACH_29(f, c, __VA_ARGS__)
#define FURROW_EACH_31(f, c, x, ...) f(c, 31, x) FURROW_EACH_30(f, c, __VA_ARGS__)
#define FURROW_EACH_32(f, c, x, ...) f(c, 32, x) FURROW_EACH_31(f, c, __VA_ARGS__)

/* apply(type, name) for each pair. */
#define FURROW_PAIRS(apply, ...) FURROW_JOIN(FURROW_PAIRS_, FURROW_COUNT_PAIRS(__VA_ARGS__))(apply, __VA_ARGS__, ~)
#define FURROW_PAIRS_99(f, ...) f(each_argument_needs_a_type_and_a_name, furrow_argument)
#define FURROW_PAIRS_0(f, ...)
#define FURROW_PAIRS_1(f, t, n, ...) f(t, n) FURROW_PAIRS_0(f, __VA_ARGS__)
#define FURROW_PAIRS_2(f, t, n, ...) f(t, n) FURROW_PAIRS_1(f, __VA_ARGS__)
#define FURROW_PAIRS_3(f, t, n, ...) f(t, n) FURROW_PAIRS_2(f, __VA_ARGS__)
#define FURROW_PAIRS_4(f, t, n, ...) f(t, n) FURROW_PAIRS_3(f, __VA_ARGS__)
#define FURROW_PAIRS_5(f, t, n, ...) f(t, n) FURROW_PAIRS_4(f, __VA_ARGS__)
#define FURROW_PAIRS_6(f, t, n, ...) f(t, n) FURROW_PAIRS_5(f, __VA_ARGS__)
#define FURROW_PAIRS_7(f, t, n, ...) f(t, n) FURROW_PAIRS_6(f, __VA_ARGS__)
#define FURROW_PAIRS_8(f, t, n, ...) f(t, n) FURROW_PAIRS_7(f, __VA_ARGS__)
#define FURROW_PAIRS_9(f, t, n, ...) f(t, n) FURROW_PAIRS_8(f, __VA_ARGS__)
#define FURROW_PAIRS_10(f, t, n, ...) f(t, n) FURROW_PAIRS_9(f, __VA_ARGS__)
#define FURROW_PAIRS_11(f, t, n, ...) f(t, n) FURROW_PAIRS_10(f, __VA_ARGS__)
#define FURROW_PAIRS_12(f, t, n, ...) f(t, n) FURROW_PAIRS_11(f, __VA_ARGS__)
#define FURROW_PAIRS_13(f, t, n, ...) f(t, n) FURROW_PAIRS_12(f, __VA_ARGS__)
#define FURROW_PAIRS_14(f, t, n, ...) f(t, n) FURROW_PAIRS_13(f, __VA_ARGS__)
#define FURROW_PAIRS_15(f, t, n, ...) f(t, n) FURROW_PAIRS_14(f, __VA_ARGS__)
#define FURROW_PAIRS_16(f, t, n, ...) f(t, n) FURROW_PAIRS_15(f, __VA_ARGS__)
#define FURROW_PAIRS_17(f, t, n, ...) f(t, n) FURROW_PAIRS_16(f, __VA_ARGS__)
#define FURROW_PAIRS_18(f, t, n, ...) f(t, n) FURROW_PAIRS_17(f, __VA_ARGS__)
#define FURROW_PAIRS_19(f, t, n, ...) f(t, n) FURROW_PAIRS_18(f, __VA_ARGS__)
#define FURROW_PAIRS_20(f, t, n, ...) f(t, n) FURROW_PAIRS_19(f, __VA_ARGS__)
#define FURROW_PAIRS_21(f, t, n, ...) f(t, n) FURROW_PAIRS_20(f, __VA_ARGS__)
#define FURROW_PAIRS_22(f, t, n, ...) f(t, n) FURROW_PAIRS_21(f, __VA_ARGS__)
#define FURROW_PAIRS_23(f, t, n, ...) f(t, n) FURROW_PAIRS_22(f, __VA_ARGS__)
#define FURROW_PAIRS_24(f, t, n, ...) f(t, n) FURROW_PAIRS_23(f, __VA_ARGS__)
#define FURROW_PAIRS_25(f, t, n, ...) f(t, n) FURROW_PAIRS_24(f, __VA_ARGS__)
#define FURROW_PAIRS_26(f, t, n, ...) f(t, n) FURROW_PAIRS_25(f, __VA_ARGS__)
#define FURROW_PAIRS_27(f, t, n, ...) f(t, n) FURROW_PAIRS_26(f, __VA_ARGS__)
#define FURROW_PAIRS_28(f, t, n, ...) f(t, n) FURROW_PAIRS_27(f, __VA_ARGS__)
#define FURROW_PAIRS_29(f, t, n, ...) f(t, n) FURROW_PAIRS_28(f, __VA_ARGS__)
#define FURROW_PAIRS_30(f, t, n, ...) f(t, n) FURROW_PAIRS_29(f, __VA_ARGS__)
#define FURROW_PAIRS_31(f, t, n, ...) f(t, n) FURROW_PAIRS_30(f, __VA_ARGS__)
#define FURROW_PAIRS_32(f, t, n, ...) f(t, n) FURROW_PAIRS_31(f, __VA_ARGS__)
/* clang-format on */

#endif
