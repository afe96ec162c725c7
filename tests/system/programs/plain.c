/* A program that was not built for tracing: `plain MODE [PLUG-IN]`. */
#include <dlfcn.h>
#include <emmintrin.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "shapes.h"

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

static volatile int sink;

KEPT void leaf(void) { sink++; }
KEPT void nap(unsigned microseconds) { usleep(microseconds); }
KEPT void slow(void) {
    leaf();
    nap(60000);
    leaf();
}
KEPT void quick(void) {
    leaf();
    leaf();
    sink++;
}
KEPT void top(void) {
    quick();
    slow();
    quick();
    sink++;
}

static int (*volatile sleeper)(useconds_t) = usleep;
KEPT int through_pointer(unsigned microseconds) { return sleeper(microseconds); }

KEPT int choose(int number) {
    switch (number) {
        case 0: return sink + 3;
        case 1: return sink * 7;
        case 2: sink = 9; /* fall through */
        case 3: return sink - 2;
        case 4: leaf(); return 4;
        case 5: return sink ^ 77;
        case 6: abort();
        default: return -1;
    }
}

KEPT __m128d blend(__m128d first, double second, float third, long double fourth) {
    return first * _mm_set1_pd(second + third + (double)fourth);
}

static jmp_buf way_out;
KEPT void sink_deep(int levels) {
    if (levels == 0) longjmp(way_out, 1);
    if (levels > 0) sink_deep(levels - 1);
    sink++;
}
KEPT void climb(void) {
    if (setjmp(way_out) == 0) sink_deep(2);
    leaf();
    sink++;
}

KEPT long descend(long levels) {
    const long below = levels == 0 ? 0 : descend(levels - 1);
    sink++;
    return below + 1;
}

static ucontext_t outer_fiber, inner_fiber;
KEPT void yield(void) {
    swapcontext(&inner_fiber, &outer_fiber);
    sink++;
}
KEPT void fiber(void) {
    yield();
    leaf();
    sink++;
}
KEPT void resume(void) {
    swapcontext(&outer_fiber, &inner_fiber);
    sink++;
}
static void run_fibers(void) {
    static char stack[1 << 17];
    getcontext(&inner_fiber);
    inner_fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner_fiber.uc_link = &outer_fiber;
    makecontext(&inner_fiber, fiber, 0);
    resume();
    resume();
}

static void print_depth(int number) {
    void* frames[64];
    printf("%d frames\n", backtrace(frames, 64));
    exit(number - SIGSEGV);
}
/* Its first instruction, which a patch moves, is the one that faults. */
KEPT long peek(const long* place) { return *place * 12345 + sink; }

static void* idle(void* unused) {
    pause();
    return unused;
}

static void use_plug_in(const char* path) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    for (int round = 0; round < 3; round++) {
        void* library = dlopen(path, RTLD_NOW);
        int (*work)(int) = (int (*)(int))dlsym(library, "plug_work");
        printf("%d\n", work(round));
        dlclose(library);
    }
}

KEPT void give_up(void) {
    usleep(60000);
    exit(0);
}

KEPT void hang(void) {
    nap(5000);
    pause();
    sink++;
}

static void* hang_in_thread(void* unused) {
    hang();
    return unused;
}

/* In a child and in a thread, until the process ends in the way that is named. */
static void hang_until(const char* end) {
    if (fork() == 0) {
        alarm(1);
        hang();
    }
    pthread_t thread;
    pthread_create(&thread, NULL, hang_in_thread, NULL);
    wait(NULL);
    if (strcmp(end, "kill") == 0) raise(SIGKILL);
    if (strcmp(end, "never") == 0) pause();
}

static void* call_leaf(void* top) {
    *(void**)top = __builtin_frame_address(0);
    leaf();
    sink++;
    return NULL;
}

/* Of a thread's first call. */
static void print_stack_use(void) {
    static unsigned char stack[1 << 17] __attribute__((aligned(4096)));
    memset(stack, 0x5A, sizeof stack);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, sizeof stack);
    pthread_t thread;
    unsigned char* top = NULL;
    pthread_create(&thread, &attributes, call_leaf, &top);
    pthread_join(thread, NULL);
    printf("%td\n", top - stack - (ptrdiff_t)strspn((const char*)stack, "\x5A"));
}

int main(int count, char** words) {
    const char* mode = count > 1 ? words[1] : "";
    if (strcmp(mode, "shapes") == 0) {
        for (long number = 0; number < 10; number++) printf("%ld\n", call_all_shapes(number));
        for (int number = 0; number < 6; number++) printf("%d\n", choose(number));
        const __m128d both = blend(_mm_set_pd(1.5, 2.5), 0.25, 4.0F, 8.0L);
        printf("%g %g\n", both[0], both[1]);
    }
    if (strcmp(mode, "tree") == 0) top();
    if (strcmp(mode, "tails") == 0) sink = through_pointer(30000);
    if (strcmp(mode, "exit") == 0) give_up();
    if (strcmp(mode, "hang") == 0) hang_until(words[2]);
    if (strcmp(mode, "stack") == 0) print_stack_use();
    if (strcmp(mode, "jump") == 0) climb();
    if (strcmp(mode, "deep") == 0) printf("%ld\n", descend(20000));
    if (strcmp(mode, "fibers") == 0) run_fibers();
    if (strcmp(mode, "plug-in") == 0) use_plug_in(words[2]);
    if (strcmp(mode, "fork") == 0) {
        if (fork() == 0) {
            quick();
            execl(words[0], words[0], "jump", NULL);
        }
        wait(NULL);
    }
    if (strcmp(mode, "fault") == 0) {
        signal(SIGSEGV, print_depth);
        sink = (int)peek((const long*)(long)sink);
    }
    return 0;
}
