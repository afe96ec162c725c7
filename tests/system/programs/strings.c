/* Records strings of every length up to 600, from memory that begins and ends with them. */
#define _GNU_SOURCE
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "load_events.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void emit(char* text, long length, int writer) {
    for (long index = 0; index < length; index++) text[index] = (char)('a' + index % 26);
    text[length] = '\0';
    lttng_ust_tracepoint(load, item, length, writer, text);
}

int main(void) {
    const long page_size = getpagesize();
    char* page =
        (char*)mmap(NULL, (size_t)(3 * page_size), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page_size;
    if (mprotect(page, (size_t)page_size, PROT_READ | PROT_WRITE) != 0) return 1;
    for (long length = 0; length <= 600; length++) {
        char* block = malloc((size_t)(length % 16 + length + 1));
        emit(block + length % 16, length, 0);
        free(block);
        emit(page, length, 1);
        emit(page + page_size - length - 1, length, 2);
    }
    return 0;
}
