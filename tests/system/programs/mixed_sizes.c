/* Allocates blocks of very different sizes in a fixed rhythm, which a sampler must not fall in with. */
#include <stdlib.h>

#define SEPARATE __attribute__((noinline)) static

enum { rounds = 20000 };
static void* volatile kept[rounds];
static void* volatile block;

SEPARATE void tiny(void) {
    for (int count = 0; count < 20; count++) {
        block = malloc(8);
        free(block);
    }
}

SEPARATE void zeroed(void) {
    block = calloc(10, 100);
    free(block);
}

SEPARATE void grown(void) {
    block = NULL;
    for (size_t size = 500; size <= 2000; size *= 2) block = realloc(block, size);
    free(block);
}

SEPARATE void aligned(void) {
    block = aligned_alloc(64, 4096);
    free(block);
}

SEPARATE void large(void) {
    block = malloc(100000);
    free(block);
}

SEPARATE void keep(int round) { kept[round] = malloc(300); }

int main(void) {
    for (int round = 0; round < rounds; round++) {
        tiny();
        zeroed();
        grown();
        aligned();
        if (round % 100 == 0) large();
        keep(round);
    }
    return 0;
}
