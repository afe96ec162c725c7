/* Prints how many bytes of a fiber's stack each kind of call takes, at its worst: from a new thread, at a new
 * place in the code, and over enough calls to need more room in the buffers. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define UNTRACED __attribute__((no_instrument_function))
enum { paint = 0xA5, rounds = 5000 };

static unsigned char stack[1 << 16];
static void* volatile block;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static UNTRACED void allocate(void) {
    for (int round = 0; round < rounds; ++round) free(block = malloc(24));
}

static UNTRACED void lock(void) {
    for (int round = 0; round < rounds; ++round) pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex);
}

static __attribute__((noinline)) void leaf(void) { block = NULL; }

static UNTRACED void call(void) {
    for (int round = 0; round < rounds; ++round) leaf();
}

static UNTRACED void* measure(void* work) {
    ucontext_t home, fiber;
    memset(stack, paint, sizeof stack);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &home;
    makecontext(&fiber, *(void (**)(void))work, 0);
    swapcontext(&home, &fiber);
    size_t unused = 0;
    while (stack[unused] == paint) ++unused;
    printf("%zu\n", sizeof stack - unused);
    return NULL;
}

UNTRACED int main(void) {
    void (*kinds[])(void) = {allocate, lock, call};
    for (int kind = 0; kind < 3; ++kind) {
        pthread_t thread;
        pthread_create(&thread, NULL, measure, &kinds[kind]);
        pthread_join(thread, NULL);
    }
    return 0;
}
