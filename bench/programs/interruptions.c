/* Prints the share of two seconds, in percent, for which this thread was briefly interrupted. It has as much
 * stack in use as a sample may copy. */
#include <stdio.h>
#include <time.h>

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

int main(void) {
    /* Nanoseconds. A longer gap is another thread's turn on the processor. */
    const long duration = 2000000000, shortest = 500, longest = 200000;
    volatile char stack[64 << 10];
    for (size_t place = 0; place < sizeof stack; place += 64) stack[place] = 0;
    long lost = 0;
    for (long latest = now(), end = latest + duration; latest < end;) {
        const long gap = now() - latest;
        latest += gap;
        if (gap > shortest && gap < longest) lost += gap;
    }
    printf("%f\n", 100.0 * (double)lost / (double)duration);
    return 0;
}
