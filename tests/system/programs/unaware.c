/* Knows nothing of tracing. Its first argument says what to do; it prints what the trace should show. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noinline)) int descend(int depth) {
    __asm__ __volatile__("");
    return depth == 0 ? 0 : descend(depth - 1) + 1;
}

static void lock(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    const struct timespec past = {0, 0};
    pthread_mutex_lock(&mutex);
    printf("%p %d", (void*)&mutex, pthread_mutex_trylock(&mutex));
    printf(" %d\n", pthread_mutex_timedlock(&mutex, &past));
    pthread_mutex_unlock(&mutex);
}

#ifndef STATIC
static void* older;
static void* newer;
#define CALL(library, name, type, ...) ((type)dlsym(library, name))(__VA_ARGS__)

static void* stop_elsewhere(void* id) {
    CALL(older, "roctxRangeStop", void (*)(uint64_t), *(uint64_t*)id);
    printf("%d ", CALL(older, "roctxRangePop", int (*)(void), ));
    return NULL;
}

static void annotate(void) {
    pthread_t other;
    uint64_t id = 0;
    older = dlopen("libroctx64.so", RTLD_NOW);
    newer = dlopen("librocprofiler-sdk-roctx.so.1", RTLD_NOW);
    if (!older || !newer || !dlvsym(older, "roctxMarkA", "ROCTX_4.1")) _exit(3);
    CALL(older, "roctxMarkA", void (*)(const char*), NULL);
    printf("%d ", CALL(older, "roctxRangePushA", int (*)(const char*), "outer"));
    printf("%d ", CALL(newer, "roctxRangePushA", int (*)(const char*), "inner"));
    id = CALL(newer, "roctxRangeStartA", uint64_t(*)(const char*), "copy");
    pthread_create(&other, NULL, stop_elsewhere, &id);
    pthread_join(other, NULL);
    printf("%d ", CALL(newer, "roctxRangePop", int (*)(void), ));
    CALL(newer, "roctxGetThreadId", int (*)(uint64_t*), &id);
    printf("%lX\n", id == (uint64_t)syscall(SYS_gettid) ? id : 0);
}
#endif

int main(int argc, char** argv) {
    if (argc < 2) return 2;
    if (strcmp(argv[1], "calls") == 0) printf("%p %d\n", (void*)descend, descend(argc));
    if (strcmp(argv[1], "locks") == 0) lock();
#ifndef STATIC
    if (strcmp(argv[1], "roctx") == 0) annotate();
#endif
    return 0;
}
