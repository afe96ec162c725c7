/* On each of two CPUs in turn, a thread writes events for some laps of its buffer while all of the process's
 * memory but the stacks is read-only. Prints the cache lines at which each first stored to a page. */
#define _GNU_SOURCE
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "load_events.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>

enum { most = 4096, stack_size = 1 << 20 };
static uintptr_t page_size;
static __thread uintptr_t lines[most];
static __thread int line_count;

static void on_store(int number, siginfo_t* fault, void* context) {
    const uintptr_t address = (uintptr_t)fault->si_addr;
    (void)number, (void)context;
    if (line_count == most || mprotect((void*)(address & -page_size), page_size, PROT_READ | PROT_WRITE) != 0)
        _exit(3);
    lines[line_count++] = address / 64;
}

static void emit(void) {
    for (long number = 0; number < 50000; number++) lttng_ust_tracepoint(load, item, number, 0, "text");
}

static int holds(const uintptr_t* range, const void* place) {
    return (uintptr_t)place - range[0] < range[1] - range[0];
}

static void* work(void* cpu) {
    uintptr_t ranges[512][2];
    int count = 0;
    char line[512];
    char mode[8];
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET((size_t)cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0) _exit(4);
    emit();
    FILE* maps = fopen("/proc/self/maps", "r");
    while (count < 512 && fgets(line, sizeof line, maps)) {
        uintptr_t* range = ranges[count];
        if (sscanf(line, "%lx-%lx %7s", &range[0], &range[1], mode) != 3 || mode[1] != 'w') continue;
        count += !strstr(line, "[stack]") && !holds(range, line);
    }
    fclose(maps);
    /* The kernel stores to the main thread's storage whenever that runs, so it has to be asleep by now. */
    usleep(100000);
    for (int index = 0; index < count; index++)
        mprotect((void*)ranges[index][0], ranges[index][1] - ranges[index][0], PROT_READ);
    emit();
    for (int index = 0; index < count; index++)
        mprotect((void*)ranges[index][0], ranges[index][1] - ranges[index][0], PROT_READ | PROT_WRITE);
    for (int index = 0; index < line_count; index++) printf("%lx ", lines[index]);
    puts("");
    return NULL;
}

int main(int count, char** cpus) {
    page_size = (uintptr_t)getpagesize();
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_store, .sa_flags = SA_SIGINFO}, NULL);
    /* Each thread has storage of its own, as if both were running, with a guard page at either end. */
    for (int index = 1; index < count; index++) {
        pthread_attr_t attributes;
        pthread_t thread;
        char* stack =
            (char*)mmap(NULL, stack_size + 2 * page_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) +
            page_size;
        mprotect(stack, stack_size, PROT_READ | PROT_WRITE);
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, stack, stack_size);
        pthread_create(&thread, &attributes, work, (void*)strtoul(cpus[index], NULL, 10));
        pthread_join(thread, NULL);
    }
    return 0;
}
