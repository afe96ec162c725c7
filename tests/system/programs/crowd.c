/* A busy program to attach to: `crowd THREADS [PLUG-IN]`. It aborts if a result is wrong, a system call fails
 * or a signal is lost. It answers each line with "ok", and ends with its input. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/sdt.h>
#include <unistd.h>

#include "shapes.h"

#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "line %d: %m\n", __LINE__), abort()))

static long expected[16];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t handled;
static pthread_t workers[256];
static int worker_count;
static void* volatile last_block;

__attribute__((noipa)) void hoard(void) { last_block = malloc(777); }

/* The handler waits for a moment, so that a thread often stands in one. */
static void handle(int number) {
    const int former = errno;
    CHECK(number == SIGRTMIN && call_all_shapes(3) == expected[3]);
    poll(NULL, 0, 1);
    sem_post(&handled);
    errno = former;
}

static void* work(void* unused) {
    for (double sum = 0, rounds = 0;; rounds++) {
        errno = 1234;
        for (long number = 0; number < 400; number++) {
            CHECK(call_all_shapes(number % 16) == expected[number % 16]);
            sum += 0.25;
        }
        CHECK(sum == 100 * (rounds + 1) && errno == 1234);
        pthread_mutex_lock(&mutex);
        void* volatile block = malloc(55);
        free(block);
        STAP_PROBE1(crowd, round, (long)rounds);
        pthread_mutex_unlock(&mutex);
        usleep(100 * worker_count);
    }
    return unused;
}

static void* send_signals(void* unused) {
    for (int number = 0;; number++) {
        CHECK(pthread_kill(workers[number % worker_count], SIGRTMIN) == 0 && sem_wait(&handled) == 0);
    }
    return unused;
}

static void* end_soon(void* unused) {
    CHECK(call_all_shapes(5) == expected[5]);
    return unused;
}

static void* start_threads(void* unused) {
    for (pthread_t thread;;) {
        CHECK(pthread_create(&thread, NULL, end_soon, NULL) == 0 && pthread_join(thread, NULL) == 0);
        hoard();
        CHECK(usleep(2000) == 0);
    }
    return unused;
}

/* The kernel lets these two fail after any stop, unless the tracer mends that. */
static void* wait_for_nothing(void* unused) {
    struct epoll_event event;
    CHECK(epoll_wait(epoll_create1(0), &event, 1, -1) == 1);
    return unused;
}

static void* wait_for_no_signal(void* unused) {
    sigset_t none;
    sigemptyset(&none);
    for (;;) CHECK(sigtimedwait(&none, NULL, &(struct timespec){0, 5000000}) < 0 && errno == EAGAIN);
    return unused;
}

static void* sleep_long(void* unused) {
    for (;;) CHECK(nanosleep(&(struct timespec){1000, 0}, NULL) == 0);
    return unused;
}

int main(int count, char** words) {
    for (long number = 0; number < 16; number++) expected[number] = call_all_shapes(number);
    sem_init(&handled, 0, 0);
    signal(SIGRTMIN, handle);
    worker_count = (int)strtol(words[1], NULL, 10);
    for (int number = 0; number < worker_count; number++) pthread_create(&workers[number], NULL, work, NULL);
    void* (*const others[])(void*) = {send_signals, start_threads, sleep_long, wait_for_nothing,
                                      wait_for_no_signal};
    const size_t other_count = worker_count == 0 ? 0 : getenv("CROWD_WITHOUT_FRAGILE_CALLS") ? 3 : 5;
    pthread_t thread;
    for (size_t number = 0; number < other_count; number++)
        pthread_create(&thread, NULL, others[number], NULL);
    for (char line[64] = "";; memset(line, 0, sizeof line)) {
        CHECK(write(1, "ok\n", 3) == 3);
        const ssize_t size = read(0, line, sizeof line - 1);
        CHECK(size >= 0);
        if (size == 0) _exit(0);
        if (strcmp(line, "open\n") == 0)
            ((int (*)(int))dlsym(dlopen(words[count - 1], RTLD_NOW), "plug_work"))(1);
        if (strcmp(line, "shapes\n") == 0) CHECK(call_all_shapes(1) == expected[1]);
        if (strcmp(line, "fork\n") == 0 && fork() == 0) {
            for (;; usleep(1000)) CHECK(call_all_shapes(1) == expected[1]);
        }
    }
}
