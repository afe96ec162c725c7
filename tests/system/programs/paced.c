// One event for each line of standard input.

#include <furrow/trace.h>
#include <stdio.h>

int main(void) {
    for (int number = 0; getchar() == '\n'; ++number) FURROW_EVENT("paced:line", number);
    return 0;
}
