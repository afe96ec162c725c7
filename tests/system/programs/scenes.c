// Things to look at, for the tests of the page and the exports. Built with -finstrument-functions.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <furrow/trace.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define UNSEEN __attribute__((no_instrument_function))

static const char hostile[] = "</script><img src=x onerror=alert(1)><!--\xff\"@furrow_data@";

static int (*push)(const char*);
static int (*pop)(void);
static uint64_t (*start)(const char*);
static void (*stop)(uint64_t);
static pthread_mutex_t till = PTHREAD_MUTEX_INITIALIZER;
static void* volatile block;

KEPT static void leaf(void) {}

KEPT static void branch(void) {
    leaf();
    leaf();
}

KEPT static void nap(int microseconds) { usleep(microseconds); }

KEPT static void forget(void) {
    block = malloc(77777);  // The leak.
    block = NULL;
}

// A symbol may have any name.
void odd(void) __asm__("\"<img src=x onerror=alert(1)>;odd\"");
KEPT void odd(void) { nap(20000); }

KEPT static void* helper(void* range) {
    pthread_mutex_lock(&till);
    pthread_mutex_unlock(&till);
    stop(*(uint64_t*)range);
    return NULL;
}

KEPT static void tour(void) {
    for (int round = 0; round < 10; ++round) {
        FURROW_SCOPE("scenes:round", round);
        branch();
        nap(round == 7 ? 60000 : 1000);
        FURROW_COUNTER("scenes:level", round - 2);
    }
    FURROW_COUNTER("scenes:ratio", 0.25);
    FURROW_COUNTER("scenes:large", INT64_MAX);
    FURROW_EVENT("scenes:note", (number, -5), (real, 1.5), (text, (const char*)hostile),
                 (address, (void*)16));
    forget();

    push(hostile);
    odd();
    pop();

    FURROW_EVENT("scenes:first_begin");
    FURROW_EVENT("scenes:second_begin");
    FURROW_EVENT("scenes:first_end", (outcome, 3));
    FURROW_EVENT("scenes:second_end");

    uint64_t copy = start("copy");
    uint64_t other_copy = start("copy");
    pthread_t thread;
    pthread_mutex_lock(&till);
    // A new thread has the name of the one that starts it.
    pthread_setname_np(pthread_self(), "<b>helper\xfe");
    pthread_create(&thread, NULL, helper, &copy);
    pthread_setname_np(pthread_self(), "scenes");
    nap(30000);
    pthread_mutex_unlock(&till);
    pthread_join(thread, NULL);
    stop(other_copy);
}

KEPT static void descend(int depth) {
    if (depth > 0) descend(depth - 1);
}

KEPT static void* visit(void* argument) {
    branch();
    return argument;
}

/// More threads, names and depth than a page holds.
KEPT static void crowd(int names) {
    descend(1000);
    for (int number = 0; number < 2500; ++number) {
        pthread_t thread;
        pthread_create(&thread, NULL, visit, NULL);
        pthread_join(thread, NULL);
    }
    char name[200];
    memset(name, '<', sizeof name);
    for (int number = 0; number < names; ++number) {
        snprintf(name + 180, 20, "%d", number);
        push(name);
        pop();
    }
}

UNSEEN static void find_roctx(void) {
    void* library = dlopen("libroctx64.so", RTLD_NOW);
    if (!library) exit(3);
    push = dlsym(library, "roctxRangePushA");
    pop = dlsym(library, "roctxRangePop");
    start = dlsym(library, "roctxRangeStartA");
    stop = dlsym(library, "roctxRangeStop");
}

int main(int count, char** words) {
    find_roctx();
    if (count == 1) {
        tour();
    } else if (strcmp(words[1], "crowd") == 0) {
        crowd(atoi(words[2]));
    } else {
        for (int number = atoi(words[2]); number > 0; --number) {
            branch();
            if (number == 1000) nap(50000);
        }
    }
    return 0;
}
