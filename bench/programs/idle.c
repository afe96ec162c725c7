/* Has tracepoints, unless built with -DBARE, and only says that it has started and waits for a line. */
#ifndef BARE
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "events.h"
#endif

#include <unistd.h>

int main(void) {
    char letter = '\n';
    while (write(STDOUT_FILENO, &letter, 1) == 1 && read(STDIN_FILENO, &letter, 1) == 1) {
#ifndef BARE
        lttng_ust_tracepoint(bench, small, getpid());
#endif
    }
    return 0;
}
