/* `signal_habits HABIT` does one thing with signals or stacks that a timer's tick could spoil. It prints how
 * many bytes of a fiber's stack were used, where that is the point. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <threads.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "loopback.h"

#define NAMED __attribute__((noipa))
enum { guard = 1 << 16, paint = 0xA5 };
static const struct timespec moment = {0, 20000000};
static int ends[2];

NAMED int compute(void* unused) {
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) {
        for (volatile int step = 0; step < 1000000; step++) continue;
    }
    return unused != NULL;
}

static stack_t guarded_stack(size_t size) {
    char* memory = mmap(NULL, guard + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, guard, PROT_NONE);
    return (stack_t){.ss_sp = memset(memory + guard, paint, size), .ss_size = size};
}

static void run_fiber(void (*work)(void)) {
    ucontext_t home, fiber;
    getcontext(&fiber);
    sigfillset(&fiber.uc_sigmask);
    const stack_t stack = fiber.uc_stack = guarded_stack(1 << 16);
    fiber.uc_link = &home;
    makecontext(&fiber, work, 0);
    swapcontext(&home, &fiber);
    size_t unused = 0;
    while (((unsigned char*)stack.ss_sp)[unused] == paint) ++unused;
    printf("%zu\n", stack.ss_size - unused);
}

static void raise_with(void (*handler)(int), int flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, seen;
    sigfillset(&action.sa_mask);
    check(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR1, NULL, &seen) == 0, "sigaction");
    check(sigismember(&seen.sa_mask, SIGURG) && raise(SIGUSR1) == 0, "mask");
}

static void use_much_stack(int number) {
    volatile char bytes[1 << 20];
    for (size_t place = sizeof bytes; place > 0; place -= 64) bytes[place - 1] = (char)number;
}
static void compute_in_handler(int number) { check(compute(NULL) != number, "compute"); }
static void wait_for_socket(void) { poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 5); }
static void wait_without_mask(void) {
    sigset_t none;
    sigemptyset(&none);
    check(compute(NULL) == 0 && ppoll(NULL, 0, &moment, &none) == 0, "ppoll");
}

int main(int count, char** words) {
    const char* habit = words[count - 1];
    connect_ends(ends);
    if (strcmp(habit, "fiber") == 0) run_fiber(wait_for_socket);
    if (strcmp(habit, "masked-fiber") == 0) run_fiber(wait_without_mask);
    if (strcmp(habit, "deep-handler") == 0) raise_with(use_much_stack, SA_ONSTACK);
    if (strcmp(habit, "busy-handler") == 0) raise_with(compute_in_handler, 0);
    if (strcmp(habit, "sysv") == 0) sysv_signal(SIGURG, _exit), compute(NULL);
    if (strcmp(habit, "small-signal-stack") == 0) {
        const stack_t stack = guarded_stack(getauxval(AT_MINSIGSTKSZ) + 2560);
        check(sigaltstack(&stack, NULL) == 0 && compute(NULL) == 0, "sigaltstack");
    }
    if (strcmp(habit, "sigwait") == 0) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, SIGURG);
        sigprocmask(SIG_BLOCK, &only, NULL);
        check(compute(NULL) == 0 && raise(SIGURG) == 0 && sigtimedwait(&only, NULL, &moment) == SIGURG,
              "wait");
    }
    if (strcmp(habit, "urgent-data") == 0) {
        fcntl(ends[0], F_SETOWN, getpid());
        if (fork() == 0) nanosleep(&moment, NULL), _exit(send(ends[1], "!", 1, MSG_OOB) != 1);
        check(poll(NULL, 0, 200) == 0, "poll");
    }
    if (strcmp(habit, "c-threads") == 0) {
        thrd_t thread;
        check(thrd_create(&thread, compute, NULL) == thrd_success && thrd_join(thread, NULL) == thrd_success,
              "thread");
    }
    return 0;
}
