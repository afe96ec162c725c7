/* Usage: latency event|nothing COUNT
 * Times each of COUNT events, from the process's very first, and then each of COUNT more. For each series it
 * prints the median, the 99.9th percentile and the worst, in nanoseconds, with the timing's own cost. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "events.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char* volatile request = "/catalog/items/8675309";

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

static int compare(const void* left, const void* right) {
    return (*(const uint64_t*)left > *(const uint64_t*)right) -
           (*(const uint64_t*)left < *(const uint64_t*)right);
}

int main(int argc, char** argv) {
    const long count = argc == 3 ? atol(argv[2]) : 0;
    if (count < 1) return 2;
    const int has_events = strcmp(argv[1], "event") == 0;
    uint64_t* times = malloc(2 * (size_t)count * sizeof *times);
    memset(times, 1, 2 * (size_t)count * sizeof *times);
    for (long number = 0; number < 2 * count; number++) {
        const uint64_t start = now();
        if (has_events) lttng_ust_tracepoint(bench, mixed, number, 200, (const char*)request);
        times[number] = now() - start;
        /* Two million a second, which either tracer's collector keeps up with. */
        while (now() - start < 500) continue;
    }
    for (uint64_t* series = times; series < times + 2 * count; series += count) {
        qsort(series, (size_t)count, sizeof *series, compare);
        printf("%lu %lu %lu\n", series[count / 2], series[count - 1 - count / 1000], series[count - 1]);
    }
    free(times);
    return 0;
}
