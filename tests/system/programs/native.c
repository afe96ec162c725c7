/* Valid as C and as C++, with the same events in both. */
#ifndef __cplusplus
struct money {
    long cents;
};
static inline long cents_of(struct money amount) { return amount.cents; }
#define FURROW_TYPES(x) FURROW_TYPE(x, struct money, cents_of)
#else
struct money {
    long cents;
};
inline long to_furrow(money amount) { return amount.cents; }
#endif

#include <furrow/trace.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum colour { red, green };
static int evaluations;
static int next(void) { return ++evaluations; }

static int scoped(int depth) {
    FURROW_SCOPE("n:scope", depth);
    if (depth == 0) return 0;
    return scoped(depth - 1) + 1;
}

int main(void) {
    const int8_t tiny = -8;
    const uint16_t small = 65535;
    const int64_t least = INT64_MIN;
    const uint64_t most = UINT64_MAX;
    const bool flag = true;
    const float single = 0.5F;
    const double real = -2.25;
    const enum colour shade = green;
    const char* text = "caf\xc3\xa9";
    const char* missing = NULL;
    char buffer[16] = "short";
    const struct money price = {1999};
    const struct {
        int id;
        unsigned bits : 3;
    } order = {7, 5};

    FURROW_EVENT("n:empty");
    FURROW_EVENT("n:integers", tiny, small, least, most, flag, shade);
    FURROW_EVENT("n:reals", single, real);
    FURROW_EVENT("n:texts", text, missing, buffer, (literal, "a, b"));
    FURROW_EVENT("n:named", (address, (void*)0x1000), order.id, (bits, order.bits), (sum, tiny + 10), price);
    FURROW_EVENT("n:once", (first, next()), (second, 0));
    FURROW_EVENT("n:two", (left, 1), (right, 2L));
    FURROW_EVENT_AT(FURROW_LEVEL_WARNING, "n:warning", (left, 3));
    FURROW_COUNTER("n:depth", small + 1);
    FURROW_EVENT("n:many", (f0, 0), (f1, 1), (f2, 2), (f3, 3), (f4, 4), (f5, 5), (f6, 6), (f7, 7), (f8, 8),
                 (f9, 9), (f10, 10), (f11, 11), (f12, 12), (f13, 13), (f14, 14), (f15, 15), (f16, 16),
                 (f17, 17), (f18, 18), (f19, 19), (f20, 20), (f21, 21), (f22, 22), (f23, 23), (f24, 24),
                 (f25, 25), (f26, 26), (f27, 27), (f28, 28), (f29, 29), (f30, 30), (f31, 31));
    printf("%d %d\n", scoped(1), evaluations);
    return 0;
}
