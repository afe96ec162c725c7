/* Many quick requests of three steps. Every 20,000th takes 30 ms. */
#include <furrow/trace.h>
#include <unistd.h>

int main(void) {
    for (int id = 0; id < 100000; ++id) {
        FURROW_SCOPE("web:plain", id);
        FURROW_TIMED_SCOPE("web:timed", id);
        for (int step = 0; step < 3; ++step) FURROW_EVENT("web:step", step);
        if (id % 20000 == 10000) usleep(30000);
        /* Gives the collector time to save what came before. */
        if (id % 20000 == 10001) usleep(20000);
        if (id % 500 == 0) usleep(2000);
    }
}
