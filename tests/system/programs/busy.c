/* Has no tracepoints. `busy THREADS DEPTH ROUNDS`: each thread spends three parts in heavy() to one in
 * light(), below DEPTH calls of descend(). With a fourth argument it also runs code that it has generated,
 * and names that for perf. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NAMED __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static long rounds;
static volatile unsigned sink;

NAMED unsigned heavy(unsigned number) {
    for (int step = 0; step < 90000; step++) number = number * number + 12345; /* heavy's line */
    return number;
}

NAMED unsigned light(unsigned number) {
    for (int step = 0; step < 30000; step++) number = number * number + 12345;
    return number;
}

NAMED void* descend(void* depth) {
    if (depth != NULL) return descend((void*)((long)depth - 1));
    for (long round = 0; round < rounds; round++) sink = light(heavy(sink));
    return NULL;
}

NAMED void run_generated(const char* name) {
    /* A frame, and a loop that counts its argument down. */
#if defined(__x86_64__)
    const unsigned char code[] = {0x55, 0x48, 0x89, 0xE5, 0x48, 0xFF, 0xCF, 0x75, 0xFB, 0x5D, 0xC3};
#else
    const unsigned code[] = {0xA9BF7BFD, 0x910003FD, 0xF1000400, 0x54FFFFE1, 0xA8C17BFD, 0xD65F03C0};
#endif
    char* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, page + sizeof code);
    ((void (*)(long))page)(1000000000);
    char path[40];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    FILE* map = fopen(path, "w");
    fprintf(map, "no symbol\n%lx %zx %s\n", (unsigned long)page, sizeof code, name);
    fclose(map);
    puts(path);
}

int main(int count, char** words) {
    pthread_t threads[64];
    const int others = atoi(words[1]) - 1;
    rounds = atol(words[3]);
    for (int index = 0; index < others; index++)
        pthread_create(&threads[index], NULL, descend, (void*)atol(words[2]));
    descend((void*)atol(words[2]));
    for (int index = 0; index < others; index++) pthread_join(threads[index], NULL);
    if (count > 4) run_generated(words[4]);
    return 0;
}
