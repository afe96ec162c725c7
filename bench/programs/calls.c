/* Usage: calls COUNT  Prints the nanoseconds for each call of a function that does next to nothing. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile long sink;

/* uftrace cannot patch a function whose first instruction refers to a variable. */
__attribute__((noinline)) static void work(long number) { sink = (number ^ number >> 7) * 31; }

__attribute__((no_instrument_function)) static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

__attribute__((no_instrument_function)) int main(int count, char** words) {
    if (count != 2) return 2;
    const long calls = strtol(words[1], NULL, 10);
    const double start = now();
    for (long number = 0; number < calls; number++) work(number);
    printf("%.2f\n", (now() - start) / (double)calls);
    return 0;
}
