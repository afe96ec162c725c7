/* Usage: victim LEDGER WRITER COUNT [SIGNAL NANOSECONDS [early]]
 * Writes COUNT events of varying size. Word WRITER of the file LEDGER says how many of those calls have
 * returned. It gets SIGNAL that long after its first event, or if `early` after it starts, ahead of the
 * tracer. */
#define _GNU_SOURCE
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>

#include "load_events.h"

static void set_alarm(char** words) {
    struct sigevent what = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = atoi(words[4])};
    const struct itimerspec when = {{0, 0}, {0, atol(words[5])}};
    timer_t timer;
    if (when.it_value.tv_nsec == 0) {
        raise(what.sigev_signo);
    } else if (timer_create(CLOCK_MONOTONIC, &what, &timer) != 0 ||
               timer_settime(timer, 0, &when, NULL) != 0) {
        _exit(90);
    }
}

static void start_early(int count, char** words, char** environment) {
    (void)environment;
    if (count == 7) set_alarm(words);
}
__attribute__((section(".preinit_array"), used)) static void (*const early)(int, char**,
                                                                            char**) = start_early;

int main(int count, char** words) {
    static char letters[2000];
    if (count < 4) return 2;
    const int writer = atoi(words[2]);
    const long events = atol(words[3]);
    volatile long* ledger =
        mmap(NULL, (writer + 1) * sizeof *ledger, PROT_WRITE, MAP_SHARED, open(words[1], O_RDWR), 0);
    memset(letters, 'x', sizeof letters - 1);
    for (long number = 0; number < events; number++) {
        /* Now and then one that is too large for the inlined path, or for a CPU's lane. */
        const long length = number % 97 == 96 ? 1500 : number % 31 == 30 ? 600 : (number + writer) % 40;
        lttng_ust_tracepoint(load, item, number, writer, &letters[sizeof letters - 1 - length]);
        ledger[writer] = number + 1;
        if (number == 0 && count == 6) set_alarm(words);
    }
    return 0;
}
