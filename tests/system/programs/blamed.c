// Leaks whose stacks do not start at the line that is to blame, or that differ only out of sight.
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

void* volatile kept;

static void* grow(size_t size) { return malloc(size); }
static void* refill(size_t size) { return grow(size); }
void* pool_get(size_t size) { return refill(size); }

static void descend(int depth) {
    if (depth > 0)
        descend(depth - 1);
    else
        kept = malloc(100);
}

int main(int count, char** words) {
    const char* const scene = words[count - 1];
    if (strcmp(scene, "pool") == 0) kept = pool_get(4321);
    if (strcmp(scene, "user") == 0) kept = getpwuid(0);
    for (int depth = 10; depth < 14 && strcmp(scene, "deep") == 0; ++depth) descend(depth);
    kept = NULL;
}
