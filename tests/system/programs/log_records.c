// What a Python program emits: one record of each logger at each level.

#include <furrow/trace.h>
#include <stdio.h>

int main(int count, char** loggers) {
    for (int lineno = 1; lineno < count; ++lineno) {
        for (int int_loglevel = 10; int_loglevel <= 50; int_loglevel += 10)
            FURROW_EVENT("lttng_python:event", (logger_name, loggers[lineno]), lineno, int_loglevel);
    }
    puts("logged");
    fflush(stdout);
    getchar();
    return 0;
}
