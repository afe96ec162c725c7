/* Knows nothing of tracing. It takes memory, names threads and ends, in each of the ways that the arguments
 * say. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define MEGABYTES(count) ((size_t)(count) << 20)

void* volatile kept;
void* mallocx(size_t size, int flags) __attribute__((weak));
void* rallocx(void* block, size_t size, int flags) __attribute__((weak));
void sdallocx(void* block, size_t size, int flags) __attribute__((weak));
void free_sized(void* block, size_t size) __attribute__((weak));

APART void hold(void) { kept = malloc(10000000); }

APART char* map(size_t size, int protection) {
    return kept = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

APART void bypass(void) {
    char* reserved = map(MEGABYTES(4096), PROT_NONE);
    mprotect(reserved + MEGABYTES(8), MEGABYTES(16), PROT_READ | PROT_WRITE);
    char* arena = map(MEGABYTES(32), PROT_READ | PROT_WRITE);
    munmap(arena + MEGABYTES(24), MEGABYTES(8));
    arena = mremap(arena, MEGABYTES(24), MEGABYTES(64), MREMAP_MAYMOVE);
    kept = sbrk(MEGABYTES(2));
    memset(arena, 1, MEGABYTES(48));
    usleep(2000);
    munmap(arena, MEGABYTES(64));
}

/* Nothing is called while the most is resident. */
APART void spike(void) {
    char* blocks[200];
    for (int index = 0; index < 200; ++index) blocks[index] = malloc(MEGABYTES(1));
    for (int index = 0; index < 200; ++index) memset(blocks[index], 1, MEGABYTES(1));
    for (int index = 0; index < 200; ++index) madvise(blocks[index] - 16, MEGABYTES(1), MADV_DONTNEED);
}

APART void daemonize(void) {
    int ready[2];
    char byte = 0;
    hold();
    void* inherited = kept;
    if (pipe(ready) != 0) abort();
    if (fork() != 0) exit(read(ready[0], &byte, 1) != 1);
    if (write(ready[1], &byte, 1) == 1) usleep(200000);
    hold();
    free(inherited);
    free(kept);
}

static void* churn(void* unused) {
    for (;;) free(kept = malloc(100));
    return unused;
}

/* Fails if another thread ever has the lowest descriptor. */
static int count_on_descriptors(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, churn, NULL);
    for (int round = 0; round < 1000000; ++round) {
        if (close(0) != 0 || dup(1) != 0) return 1;
    }
    return 0;
}

APART void resize(void) {
    for (int round = 0; round < 100; ++round) {
        free(kept = realloc(kept = malloc(5000), 10));
        free(kept = realloc(kept = malloc(10), 5000));
    }
    kept = realloc(kept = malloc(6000), 10);
    kept = malloc(7001);
}

APART void use_own_calls(void) {
    if (mallocx != NULL) {
        sdallocx(rallocx(mallocx(7002, 0), 70002, 0), 70002, 0);
        kept = rallocx(mallocx(100, 0), 7003, 0);
    }
    if (free_sized != NULL) free_sized(kept = malloc(7004), 7004);
}

static void* allocate(void* name) {
    if (name != NULL) prctl(PR_SET_NAME, name);
    kept = malloc(7005);
    return NULL;
}

static void* allocate_around_naming(void* barrier) {
    allocate(NULL);
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    pthread_t heir;
    pthread_create(&heir, NULL, allocate, NULL);
    pthread_join(heir, NULL);
    return NULL;
}

static void name_threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, allocate, "by itself");
    pthread_join(thread, NULL);
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, allocate_around_naming, &barrier);
    pthread_barrier_wait(&barrier);
    pthread_setname_np(thread, "by another");
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

int main(int count, char** words) {
    (void)count;
    for (char** word = words + 1; *word != NULL; ++word) {
        if (strcmp(*word, "hold") == 0) hold();
        if (strcmp(*word, "bypass") == 0) bypass();
        if (strcmp(*word, "spike") == 0) spike();
        if (strcmp(*word, "daemonize") == 0) daemonize();
        if (strcmp(*word, "descriptors") == 0) _exit(count_on_descriptors());
        if (strcmp(*word, "resize") == 0) resize();
        if (strcmp(*word, "own-calls") == 0) use_own_calls();
        if (strcmp(*word, "name") == 0) name_threads();
        if (strcmp(*word, "_exit") == 0) _exit(3);
        if (strcmp(*word, "die") == 0) raise(SIGKILL);
        if (strcmp(*word, "fail-exec") == 0) execl("/nowhere", "nothing", (char*)NULL);
        if (strcmp(*word, "exec") == 0) execlp(words[0], words[0], "hold", (char*)NULL);
        if (strcmp(*word, "exec-untraced") == 0)
            execle("/bin/sh", "sh", "-c", "exit $CODE", (char*)NULL, (char*[]){"CODE=0", NULL});
        if (strcmp(*word, "child") == 0 && (fork() == 0 ? hold(), _exit(0), 0 : wait(NULL)) < 0) return 1;
        if (strcmp(*word, "deep") == 0) {
            void* plug_in = dlopen(*++word, RTLD_NOW | RTLD_DEEPBIND);
            ((void (*)(void))dlsym(plug_in, "work"))();
        }
    }
}
