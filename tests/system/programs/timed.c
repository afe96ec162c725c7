/* Valid as C and as C++. With an argument, it waits for a line inside its first scope. */
#include <furrow/trace.h>
#include <poll.h>
#include <stdio.h>

static int serve(int id, int waits) {
    FURROW_TIMED_SCOPE("t:request", id);
    FURROW_TIMED_SCOPE_AT(FURROW_LEVEL_DEBUG, "t:inner");
    if (waits && puts("inside") >= 0 && fflush(stdout) == 0) getchar();
    return id == 2 ? poll(NULL, 0, 30) : 0;
}

int main(int count, char** arguments) {
    for (int id = 0; id < 3; ++id) serve(id, id == 0 && count > 1 && arguments[1]);
    return 0;
}
