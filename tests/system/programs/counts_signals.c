/* Prints a line when it is ready, and then, at the end of its input, how often it got the signal that it is
 * given. With a second argument it leaves its process group first. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile sig_atomic_t received;

static void count(int number) {
    (void)number;
    ++received;
    if (write(1, "got\n", 4) != 4) _exit(1);
}

int main(int argc, char** argv) {
    signal(atoi(argv[1]), count);
    if (argc > 2) setpgid(0, 0);
    puts("ready");
    fflush(stdout);
    for (char letter = 0; read(0, &letter, 1) > 0;) continue;
    printf("%d\n", received);
    return 0;
}
