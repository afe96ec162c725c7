/* Allocates in patterns that between them call for each coding of the packed format. */
#include <stdlib.h>

void* volatile blocks[37];

static void replace(unsigned place, size_t size) {
    free(blocks[place]);
    blocks[place] = malloc(size);
}

int main(void) {
    unsigned state = 1;
    for (int round = 0; round < 1500; ++round) {
        state = state * 1103515245 + 12345;
        replace(state % 37, 17 << (state >> 16) % 9);
        void* volatile brief = malloc(round);
        free(brief);
    }
    return 0;
}
