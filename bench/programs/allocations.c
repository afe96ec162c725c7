/* Usage: allocations COUNT DEPTH  Prints the nanoseconds for each malloc() and free(), with DEPTH frames on
 * the stack, four of them main()'s and the C library's. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void* volatile block;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

__attribute__((noinline)) static void descend(long frames, long count) {
    if (frames > 1) descend(frames - 1, count);
    for (long number = 0; frames <= 1 && number < count; number++) {
        block = malloc(16 + (size_t)number % 512);
        free(block);
    }
    __asm__ __volatile__("");
}

int main(int count, char** words) {
    if (count != 3) return 2;
    const long pairs = strtol(words[1], NULL, 10);
    /* A buffer of the library's would be one event more. */
    setvbuf(stdout, NULL, _IONBF, 0);
    const double start = now();
    descend(strtol(words[2], NULL, 10) - 4, pairs);
    printf("%.2f\n", (now() - start) / (double)pairs);
    return 0;
}
