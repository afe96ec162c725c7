// Writes with ordinary tracepoints what `furrow record --call --arguments --min-duration` writes.
#include <furrow/trace.h>
#include <pthread.h>
#include <stdint.h>

static void enter_late(void* addr, uint64_t age) {
    FURROW_EVENT("furrow_calls:late_entry", addr, (call_site, (void*)0), age);
}

static void leave(void* addr) {
    FURROW_EVENT("lttng_ust_cyg_profile:func_exit", addr, (call_site, (void*)0));
}

static void parse(void) {
    enter_late((void*)parse, 0);
    FURROW_EVENT("furrow_calls:cut_short", (addr, (void*)parse));
    leave((void*)parse);
}

static void serve(int number) {
    FURROW_EVENT("shop:step", number);
    // Readers cut this age at the end of the former call, so the test does not depend on the clock.
    const uint64_t minute = 60000000000;
    enter_late((void*)serve, minute);
    FURROW_EVENT("furrow_arguments:serve", number, (path, "/tea"));
    parse();
    FURROW_EVENT("furrow_return:serve", (value, -number));
    leave((void*)serve);
}

static void* work(void* unused) {
    for (int number = 0; number < 300; ++number) serve(number);
    return unused;
}

int main(void) {
    pthread_t threads[3];
    for (int index = 0; index < 3; ++index) pthread_create(&threads[index], NULL, work, NULL);
    for (int index = 0; index < 3; ++index) pthread_join(threads[index], NULL);
}
