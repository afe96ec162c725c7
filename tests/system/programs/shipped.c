/* Takes each argument as a step: round, fork, text=LENGTH, open=PROVIDER or close. */
#define TRACEPOINT_DEFINE
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shipped_events.h"

static void round_of_events(void) {
    static const int16_t numbers[] = {1, 0x20, 3};
    tracepoint(shipped, bare);
    tracepoint(shipped, numbers, 10);
    tracepoint(shipped, runs, numbers, 2, "hello");
    tracepoint(shipped, enter, 1);
    if (tracepoint_enabled(shipped, leave)) do_tracepoint(shipped, leave, 2);
}

/* The parent waits, and then both have taken the remaining steps. */
static void fork_and_wait(void) {
    int status = 0;
    if (fork() != 0 && (wait(&status) < 0 || status != 0)) exit(1);
}

static void long_text(size_t length) {
    char* text = (char*)calloc(length + 1, 1);
    memset(text, 'x', length);
    tracepoint(shipped, text, text);
    free(text);
}

int main(int argc, char** argv) {
    void* provider = NULL;
    for (int index = 1; index < argc; ++index) {
        const char* step = argv[index];
        if (strcmp(step, "round") == 0) round_of_events();
        if (strcmp(step, "fork") == 0) fork_and_wait();
        if (strncmp(step, "text=", 5) == 0) long_text(strtoul(step + 5, NULL, 10));
        if (strncmp(step, "open=", 5) == 0 && !(provider = dlopen(step + 5, RTLD_NOW))) return 1;
        if (strcmp(step, "close") == 0 && (!provider || dlclose(provider) != 0)) return 1;
    }
    return 0;
}
