/* Fields whose expressions reuse one buffer, and arrays of characters without a null byte. For C and C++. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct address {
    int host;
};

static char buffer[200000];
static int evaluations;

static const char* repeated(char letter, size_t count) {
    ++evaluations;
    memset(buffer, letter, count);
    buffer[count] = '\0';
    return buffer;
}

static const int* doubled(int number) {
    static int pair[2];
    pair[0] = pair[1] = number;
    return pair;
}

static const char* to_furrow(struct address address) { return repeated((char)address.host, 2); }

#define FURROW_TYPES(x) FURROW_TYPE(x, struct address, to_furrow)
#include <furrow/trace.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "shared_buffers_events.h"

struct chunk {
    char tag[4];
    const char fixed[2];
    char rest[8];
};
extern const char unsized[];

int main(int count, char** words) {
    const size_t size = count > 1 ? (size_t)atol(words[1]) : 1;
    const struct address left = {'l'}, right = {'r'};
    struct chunk chunk = {{'W', 'A', 'V', 'E'}, {'o', 'k'}, "private"};
    lttng_ust_tracepoint(reuse, lttng, size);
    FURROW_EVENT("reuse:native", (first, repeated('a', size)), (second, repeated('b', size)),
                 (third, repeated('c', size)));
    FURROW_EVENT("other:converted", (plain, repeated('p', 2)), left, right);
    FURROW_EVENT("other:changed", (before, chunk.rest), (after, strcpy(chunk.rest, "new")));
    FURROW_EVENT("other:arrays", (tag, chunk.tag), (fixed, (&chunk)->fixed), (rest, chunk.rest), unsized);
    printf("%d\n", evaluations);
    return 0;
}

const char unsized[] = "whole";
