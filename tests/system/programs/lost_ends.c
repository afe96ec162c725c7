/* Overfills a small buffer inside one range, so that its end and the begin of the next are lost. */
#include <furrow/trace.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    {
        FURROW_SCOPE("shop:job");
        for (int count = 0; count < 100000; ++count) FURROW_EVENT("shop:filler", count);
    }
    {
        FURROW_SCOPE("shop:job");
        puts("full");
        (void)fflush(stdout);
        if (getchar() == EOF) return 1;
    }
    for (;;) {
        FURROW_SCOPE("shop:later");
        usleep(10000);
    }
}
