/* The inner of two scopes of one name is left by longjmp(), and so has no end. */
#include <furrow/trace.h>
#include <setjmp.h>

static jmp_buf back;

__attribute__((noinline)) static void inner(void) {
    FURROW_SCOPE("in:job", (id, 1));
    longjmp(back, 1);
}

int main(void) {
    FURROW_SCOPE("in:job", (id, 0));
    if (setjmp(back) == 0) inner();
}
