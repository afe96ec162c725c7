/* Built with -DNAME=function and -DSIZE=bytes. */
#include <stdlib.h>

static void* volatile kept;

__attribute__((noinline)) static void NAME(void) { kept = malloc(SIZE); }

void run(void) { NAME(); }
