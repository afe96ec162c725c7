// Knows nothing of tracing. Its calls leave in ways that a plain return does not.
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

#define APART extern "C" [[gnu::noinline]]
#define WITHIN extern "C" [[gnu::always_inline]] inline

ucontext_t scheduler, fibers[2];
char stacks[2][1 << 17];

APART void give_way(int own) { swapcontext(&fibers[own], &scheduler); }
APART void knead() { usleep(10000); }
APART void stir() { usleep(40000); }
APART void baker() {
    for (int turn = 0; turn < 3; ++turn) knead(), give_way(0);
}
APART void cook() {
    for (;;) stir(), give_way(1);
}
APART void* switch_to(void* fiber) {
    swapcontext(&scheduler, static_cast<ucontext_t*>(fiber));
    return nullptr;
}

APART void run_fibers() {
    for (int own = 0; own < 2; ++own) {
        getcontext(&fibers[own]);
        fibers[own].uc_stack = {stacks[own], 0, sizeof stacks[own]};
        fibers[own].uc_link = &scheduler;
        makecontext(&fibers[own], own == 0 ? baker : cook, 0);
    }
    for (int turn = 0; turn < 8; ++turn) {
        pthread_t thread{};
        if (turn != 2) switch_to(&fibers[turn % 2]);
        if (turn == 2 && pthread_create(&thread, nullptr, switch_to, &fibers[0]) == 0)
            pthread_join(thread, nullptr);
    }
}

APART void tidy() { asm volatile(""); }
WITHIN void insist(bool holds) {
    if (!holds) throw 1;
}
WITHIN void note() { tidy(); }
WITHIN void attempt(bool holds) {
    try {
        insist(holds);
    } catch (int) {
    }
    note();
}
APART void recover(bool holds) {
    attempt(holds);
    try {
        insist(holds);
    } catch (int) {
    }
    knead();
}

APART void* leave(void*) { pthread_exit(nullptr); }
APART void* doze(void*) {
    for (;;) pause();
}
APART void end_threads() {
    pthread_t thread{};
    pthread_create(&thread, nullptr, leave, nullptr);
    pthread_join(thread, nullptr);
    pthread_create(&thread, nullptr, doze, nullptr);
    usleep(20000);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
}
APART void linger() { usleep(300000); }

/// Its parent is the collector, which sleeps for a second meanwhile.
APART void outrun_collector() {
    const pid_t collector = getppid();
    int ready[2];
    char byte = 0;
    if (pipe(ready) != 0) return;
    if (fork() == 0) {
        kill(collector, SIGSTOP);
        if (write(ready[1], &byte, 1) == 1) sleep(1);
        kill(collector, SIGCONT);
        _exit(0);
    }
    if (read(ready[0], &byte, 1) != 1) return;
    for (int count = 0; count < 5000; ++count) tidy();
}

int main(int count, char** words) {
    const std::string_view what = words[1];
    if (what == "fibers") run_fibers();
    if (what == "throw") recover(count > 2);
    if (what == "threads") end_threads(), linger();
    if (what == "outrun") outrun_collector();
}
