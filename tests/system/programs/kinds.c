/* With an argument, it opens that provider between two rounds, and closes it before a third. */
#define TRACEPOINT_DEFINE
#include "kinds_events.h"

#include <dlfcn.h>

static void round_of_events(void) {
    static const int16_t numbers[] = {1, 0x20, 3};
    tracepoint(kinds, bare);
    tracepoint(kinds, numbers, 10, 0);
    tracepoint(kinds, runs, numbers, 2, "hello");
    tracepoint(kinds, enter, 1);
    if (tracepoint_enabled(kinds, leave)) do_tracepoint(kinds, leave, 2);
    tracepoint(kinds, wide, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
               23, 24, 25, 26, 27, 28, 29, 30, 31);
}

int main(int argc, char** argv) {
    round_of_events();
    if (argc > 1) {
        void* provider = dlopen(argv[1], RTLD_NOW);
        if (!provider) return 1;
        round_of_events();
        dlclose(provider);
        round_of_events();
    }
    return 0;
}
