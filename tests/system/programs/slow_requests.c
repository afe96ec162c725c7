/* `slow_requests CAUSE...` serves 100 quick requests, and after them one slow request for each cause. With
 * the first argument "serve" it waits for a line of input before it starts, and for the end of input before
 * it ends. */
#define _GNU_SOURCE
#include <errno.h>
#include <furrow/trace.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "loopback.h"

#define NAMED __attribute__((noipa, optimize("no-optimize-sibling-calls")))
enum { slow = 100000 };

pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t work_done = PTHREAD_COND_INITIALIZER;
static sem_t ready;
static int ends[2];
static volatile int is_crowded, is_done;

static inline __attribute__((always_inline)) void compute(long microseconds) {
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int step = 0; step < 20000; step++) continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 < microseconds);
}

NAMED void parse(void) { compute(500); }
NAMED void checksum(void) { compute(slow); }
NAMED void back_off(void) { usleep(slow); }
NAMED void render(void) { compute(slow / 4); }
NAMED void look_up(void) { pthread_mutex_lock(&index_lock), pthread_mutex_unlock(&index_lock); }
NAMED void read_table(void) { pthread_rwlock_rdlock(&table_lock), pthread_rwlock_unlock(&table_lock); }
NAMED void ask_upstream(void) { check(read(ends[0], &(char){0}, 1) == 1, "read"); }
NAMED void read_line(void) { check(fgets((char[8]){0}, 8, fdopen(ends[0], "r")) != NULL, "fgets"); }
/* No helper sees this call. */
NAMED void read_directly(void) { check(syscall(SYS_read, ends[0], &(char){0}, 1) == 1, "read"); }

NAMED void await_result(void) {
    pthread_mutex_lock(&index_lock);
    while (!is_done) pthread_cond_wait(&work_done, &index_lock);
    pthread_mutex_unlock(&index_lock);
}

NAMED void run_tool(void) {
    const pid_t child = fork();
    if (child == 0) checksum(), _exit(0);
    waitpid(child, NULL, 0);
}

NAMED void* compact_index(void* unused) {
    pthread_setname_np(pthread_self(), "compactor");
    pthread_mutex_lock(&index_lock);
    sem_post(&ready);
    ask_upstream();
    pthread_mutex_unlock(&index_lock);
    return unused;
}

NAMED void* write_table(void* unused) {
    pthread_rwlock_wrlock(&table_lock);
    sem_post(&ready);
    back_off();
    pthread_rwlock_unlock(&table_lock);
    return unused;
}

NAMED void* produce_result(void* unused) {
    checksum();
    pthread_mutex_lock(&index_lock);
    is_done = 1;
    pthread_cond_signal(&work_done);
    pthread_mutex_unlock(&index_lock);
    return unused;
}

NAMED void* answer_late(void* unused) {
    usleep(slow);
    check(write(ends[1], "\n", 1) == 1, "write");
    return unused;
}

NAMED void* crowd(void* unused) {
    while (is_crowded) continue;
    return unused;
}

/* Short calls that must not fail, between stretches of work. It has all signals blocked, as servers do. */
static void call_often(void) {
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (int round = 0; round < 2000; round++) {
        const struct timespec moment = {0, 1000};
        compute(100);
        check(nanosleep(&moment, NULL) == 0, "nanosleep");
        check(ppoll(NULL, 0, &moment, &none) == 0, "ppoll");
        check(sigtimedwait(&all, NULL, &moment) < 0 && errno == EAGAIN, "sigtimedwait");
    }
}

static void on_urgent(int number) { _exit(number); }
static void handle_urgent(void) { signal(SIGURG, on_urgent), checksum(); }

NAMED void serve(const char* cause, void (*work)(void)) {
    FURROW_TIMED_SCOPE("shop:request", cause);
    parse();
    if (work) work();
}

static void serve_slowly(const char* cause) {
    static const struct {
        const char* name;
        void (*work)(void);
        void* (*others[4])(void*);
    } causes[] = {{"running", checksum, {0}},
                  {"sleep", back_off, {0}},
                  {"mutex", look_up, {answer_late, compact_index}},
                  {"rwlock", read_table, {write_table}},
                  {"condition", await_result, {produce_result}},
                  {"socket", ask_upstream, {answer_late}},
                  {"stdio", read_line, {answer_late}},
                  {"raw", read_directly, {answer_late}},
                  {"child", run_tool, {0}},
                  {"preempted", render, {crowd, crowd, crowd, crowd}},
                  {"calls", call_often, {0}},
                  {"urgent", handle_urgent, {0}}};
    size_t number = 0;
    while (strcmp(causes[number].name, cause) != 0) check(++number < sizeof causes / sizeof *causes, cause);
    pthread_t others[4];
    int started = 0;
    for (is_crowded = 1; started < 4 && causes[number].others[started]; started++) {
        void* (*other)(void*) = causes[number].others[started];
        pthread_create(&others[started], NULL, other, NULL);
        if (other == compact_index || other == write_table) sem_wait(&ready);
    }
    serve(cause, causes[number].work);
    for (is_crowded = 0; started > 0;) pthread_join(others[--started], NULL);
}

int main(int count, char** words) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    check(sched_setaffinity(0, sizeof one, &one) == 0 && sem_init(&ready, 0, 0) == 0, "set-up");
    connect_ends(ends);
    const int is_served = count > 1 && strcmp(words[1], "serve") == 0;
    if (is_served) puts("ready"), fflush(stdout), getchar();
    for (int request = 0; request < 100; request++) serve("none", NULL);
    for (int index = 1 + is_served; index < count; index++) serve_slowly(words[index]);
    if (is_served) puts("done"), fflush(stdout), getchar();
    return 0;
}
