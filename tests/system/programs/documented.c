// Has the events and fields that the manual's examples speak of. With "forever" it goes on until it is
// killed.

#include <furrow/trace.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void* volatile receipt;

int main(int count, char** arguments) {
    const int runs_forever = count > 1 && strcmp(arguments[1], "forever") == 0;
    for (int id = 0; runs_forever || id < 20; ++id) {
        FURROW_TIMED_SCOPE("shop:checkout", id);
        FURROW_EVENT("shop:request", id, (size, 1024 * id), (flags, id));
        receipt = malloc(16);
        FURROW_EVENT("shop:order", id, (total, 10.0 * id));
        FURROW_EVENT("shop:reply", id, (micros, id % 10 == 9 ? 60000 : 100));
        FURROW_EVENT("shop:heartbeat");
        if (runs_forever) usleep(5000);
    }
}
