// Things that look alike in the page's timeline, and that a click has to tell apart.

#define _GNU_SOURCE
#include <furrow/trace.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static pthread_mutex_t till = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_held;
static void* volatile block;

/// Its one line makes many blocks, of which only the seventh leaks, and that is not the largest.
KEPT static void fetch(int id) {
    block = malloc(id == 7 ? 1280 : 1000 * id + 1);  // The blocks.
    usleep(id == 3 ? 30000 : 1000);
    if (id != 7) free(block);
}

KEPT static void* hoard(void* unused) {
    pthread_mutex_lock(&till);  // The holder's call.
    pthread_barrier_wait(&is_held);
    usleep(50000);
    pthread_mutex_unlock(&till);
    return unused;
}

KEPT static void pay(void) {
    pthread_mutex_lock(&till);  // The waiter's call.
    pthread_mutex_unlock(&till);
}

int main(void) {
    for (int id = 0; id < 12; ++id) {
        FURROW_SCOPE("clicked:request", id);
        fetch(id);
        FURROW_EVENT("clicked:served", id);
    }
    pthread_t thread;
    pthread_barrier_init(&is_held, NULL, 2);
    pthread_create(&thread, NULL, hoard, NULL);
    pthread_barrier_wait(&is_held);
    pay();
    pthread_join(thread, NULL);
    return 0;
}
