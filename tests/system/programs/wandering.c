/* One scope begins on the first CPU and the next ends there. What lies between is overwritten on the second.
 */
#define _GNU_SOURCE
#include <furrow/trace.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static void move_to(const char* cpu) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(atoi(cpu), &only);
    if (sched_setaffinity(0, sizeof only, &only) != 0) exit(1);
}

int main(int count, char** cpus) {
    if (count != 3) return 2;
    move_to(cpus[1]);
    {
        FURROW_TIMED_SCOPE("web:timed");
        FURROW_EVENT("web:alarm");
        usleep(700000);
        move_to(cpus[2]);
    }
    {
        FURROW_TIMED_SCOPE("web:timed");
        for (int step = 0; step < 100000; step++) FURROW_EVENT("web:step", step);
        move_to(cpus[1]);
    }
    FURROW_EVENT("web:alarm");
    return 0;
}
