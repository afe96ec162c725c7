/* Usage: workload memory|functions|locks|ranges ROUNDS  Two threads do what one report is about. */
#include <furrow/trace.h>
#include <pthread.h>
#include <stdlib.h>

enum { threads = 2, live_blocks = 20000, locks = 16 };

static const char* mode;
static long rounds;
static pthread_mutex_t mutexes[locks];
static _Thread_local void* blocks[live_blocks];
static _Thread_local volatile unsigned long sink;

__attribute__((noinline)) static void scan(unsigned long random) { sink = random; }
__attribute__((noinline)) static void store(unsigned long random) { sink = random + 1; }

__attribute__((noinline)) static void parse(unsigned long random) {
    scan(random);
    if (random % 4 == 0) parse(random / 4 + 1);
}

__attribute__((noinline)) static void handle(unsigned long random) {
    parse(random);
    if (random % 3 == 0) store(random);
}

__attribute__((noinline)) static void replace(void** block, unsigned long random, unsigned depth) {
    if (depth > 0) {
        replace(block, random, depth - 1);
    } else {
        free(*block);
        *block = random % 8 == 0 ? calloc(4, 64) : malloc(16 + random % 512);
    }
    sink = depth;
}

static void measure(unsigned long random) {
    FURROW_SCOPE("bench:request", random);
    if (random % 2 == 0) {
        FURROW_SCOPE("bench:query", (table, "orders"));
    }
}

static void* work(void* seed) {
    unsigned long state = (unsigned long)seed;
    for (long round = 0; round < rounds; round++) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        const unsigned long random = state >> 33;
        if (mode[0] == 'm') replace(&blocks[random % live_blocks], random / 7, random % 11);
        if (mode[0] == 'f') handle(random);
        if (mode[0] == 'r') measure(random);
        if (mode[0] == 'l') {
            pthread_mutex_lock(&mutexes[random % locks]);
            pthread_mutex_unlock(&mutexes[random % locks]);
        }
    }
    return NULL;
}

int main(int count, char** words) {
    if (count != 3) return 2;
    mode = words[1];
    rounds = strtol(words[2], NULL, 10) / threads;
    pthread_t workers[threads];
    for (long number = 0; number < threads; number++)
        pthread_create(&workers[number], NULL, work, (void*)number);
    for (int number = 0; number < threads; number++) pthread_join(workers[number], NULL);
    return 0;
}
