/* Usage: cost small|mixed|paced|counter COUNT THREADS [NANOSECONDS]
 * Each thread makes COUNT events twice. Prints the second pass's processor time in nanoseconds per event, for
 * the slowest thread. `paced` is `mixed` with an event every NANOSECONDS, by default 500.
 * Compiles against LTTng and Furrow alike; with -DNATIVE it uses <furrow/trace.h>. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#ifdef NATIVE
#include <furrow/trace.h>
#define SMALL(number) FURROW_EVENT("bench:small", number)
#define MIXED(number, code, text) \
    FURROW_EVENT("bench:mixed", number, (status, code), (share, number * 0.25), (path, text))
#else
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "events.h"
#define SMALL(number) lttng_ust_tracepoint(bench, small, number)
#define MIXED(number, code, text) lttng_ust_tracepoint(bench, mixed, number, code, text)
#endif

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { most_threads = 64 };
static const char* volatile request = "/catalog/items/8675309";
static const char* kind;
static long count;
static double period;

static double processor_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void read_counter(void) {
#ifdef __x86_64__
    __asm__ __volatile__("rdtsc" : : : "rax", "rdx");
#else
    __asm__ __volatile__("mrs x9, cntvct_el0" : : : "x9");
#endif
}

static void* measure(void* result) {
    const long events = count;
    for (int pass = 0; pass < 2; pass++) {
        const double start = processor_time();
        if (strcmp(kind, "small") == 0) {
            for (long number = 0; number < events; number++) SMALL(number);
        } else if (strcmp(kind, "mixed") == 0) {
            for (long number = 0; number < events; number++) MIXED(number, 200, (const char*)request);
        } else if (strcmp(kind, "paced") == 0) {
            for (long number = 0; number < events; number++) {
                MIXED(number, 200, (const char*)request);
                while (number % 100 == 0 && processor_time() < start + period * (double)number) continue;
            }
        } else {
            for (long number = 0; number < events; number++) read_counter();
        }
        *(double*)result = (processor_time() - start) / (double)events;
    }
    return NULL;
}

int main(int argc, char** argv) {
    pthread_t threads[most_threads];
    double results[most_threads];
    const int thread_count = argc >= 4 ? atoi(argv[3]) : 0;
    if (thread_count < 1 || thread_count > most_threads) return 2;
    kind = argv[1];
    count = atol(argv[2]);
    period = argc > 4 ? atof(argv[4]) : 500;
    for (int index = 1; index < thread_count; index++)
        pthread_create(&threads[index], NULL, measure, &results[index]);
    measure(&results[0]);
    for (int index = 1; index < thread_count; index++) {
        pthread_join(threads[index], NULL);
        if (results[index] > results[0]) results[0] = results[index];
    }
    printf("%f\n", results[0]);
    return 0;
}
