/* Usage: sequences COMMAND...  Uses restartable sequences beside the library, and prints what it finds. */
#define _GNU_SOURCE
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "load_events.h"

#include <linux/rseq.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

#ifdef __x86_64__
static const uint32_t signature = 0x53053053;
#define PROGRAM_COUNTER gregs[REG_RIP]
#else
static const uint32_t signature = 0xD428BC00;
#define PROGRAM_COUNTER pc
#endif

static long next_number;
static volatile sig_atomic_t aborts;

/* As a test's mock of the clock does. */
static struct timespec frozen;
int clock_gettime(clockid_t clock, struct timespec* time) {
    if (frozen.tv_sec == 0) return (int)syscall(SYS_clock_gettime, clock, time);
    *time = frozen;
    return 0;
}

static void emit(const char* text) { lttng_ust_tracepoint(load, item, next_number++, 0, text); }

static void* emit_some(void* unused) {
    for (int count = 0; count < 100; count++) emit("short");
    return unused;
}

/* The kernel moves an interrupted sequence on to the place after the signature, before it runs a handler. */
static void on_alarm(int number, siginfo_t* information, void* context) {
    const char* place = (const char*)((ucontext_t*)context)->uc_mcontext.PROGRAM_COUNTER;
    (void)number, (void)information;
    if ((uintptr_t)place % 4096 >= sizeof signature &&
        memcmp(place - sizeof signature, &signature, sizeof signature) == 0)
        aborts++;
}

static void emit_until_aborted(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    while (aborts < 10 && next_number < 5000000) emit("short");
    signal(SIGALRM, SIG_IGN);
    printf("%d %ld\n", aborts, next_number);
}

int main(int count, char** words) {
    static __thread struct rseq area;
    static char large[1400];
    pthread_t thread;
    memset(large, 'x', sizeof large - 1);
    for (int index = 1; index < count; index++) {
        const char* word = words[index];
        if (strcmp(word, "emit") == 0) emit_some(NULL);
        if (strcmp(word, "thread") == 0 && pthread_create(&thread, NULL, emit_some, NULL) == 0)
            pthread_join(thread, NULL);
        if (strcmp(word, "register") == 0) printf("%ld\n", syscall(SYS_rseq, &area, 32, 0, 0x12345678));
        if (strcmp(word, "freeze") == 0) syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &frozen);
        if (strcmp(word, "large") == 0) emit(large);
        if (strcmp(word, "abort") == 0) emit_until_aborted();
        while (strcmp(word, "alternate") == 0 && next_number < 4000) emit(next_number % 2 != 0 ? large : "");
    }
    return 0;
}
