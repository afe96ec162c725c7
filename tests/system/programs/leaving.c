/* Usage: leaving SCENE  Ends with blocks that it has not freed. Each kind has a size of its own. */
#define _GNU_SOURCE
#include <errno.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline)) static

static void* volatile global;
static void* volatile passing;
static char* volatile middle;
static __thread void* volatile own;
static volatile int is_in_vfork;
static pthread_barrier_t ready;

SEPARATE void* block_of(size_t size, void* next) {
    void* volatile* block = malloc(size);
    *block = next;
    return (void*)block;
}

/* Leaves no copy of an address in the registers or on the stack, where any checker would find it. */
SEPARATE void forget(void) {
    volatile char stack[4096];
    for (size_t index = 0; index < sizeof stack; index++) stack[index] = 0;
    passing = NULL;
    free(block_of(8, NULL));
}

SEPARATE void lose_one(void) { passing = block_of(1001, NULL); }
SEPARATE void* make_leaves(void) { return block_of(1003, block_of(1003, NULL)); }
SEPARATE void plant_root(void* leaves) { passing = block_of(1002, leaves); }
SEPARATE void lose_tree(void) { plant_root(make_leaves()); }

SEPARATE void lose_ring(void) {
    void** last = NULL;
    for (int count = 0; count < 3; count++) {
        passing = block_of(1004, count == 0 ? NULL : passing);
        if (count == 0) last = passing;
    }
    *last = passing;
}

SEPARATE void keep_some(void) {
    middle = (char*)block_of(1005, NULL) + 100;
    void* const inner = block_of(1007, NULL);
    global = block_of(1006, inner);
    own = block_of(1008, NULL);
    void* volatile* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = block_of(1009, NULL);
}

/* The only pointer is in a block that is then freed, and whose memory is given out again. */
SEPARATE void lose_behind_freed_block(void) {
    static void* volatile successor;
    void* volatile* holder = block_of(200, NULL);
    holder[10] = block_of(1010, NULL);
    free((void*)holder);
    successor = malloc(200);
    (void)successor;
}

static void* wait_with_block(void* unused) {
    void* volatile block = block_of(2001, NULL);
    own = block_of(2002, NULL);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    const int poller = epoll_create1(0);
    forget();
    pthread_barrier_wait(&ready);
    struct epoll_event event;
    epoll_wait(poller, &event, 1, -1);
    /* The check has disturbed the call. */
    _exit(block == unused ? 8 : 9);
}

static void* churn(void* unused) {
    void* volatile list = NULL;
    pthread_barrier_wait(&ready);
    for (size_t round = 0;; round++) {
        void* former = list;
        list = block_of(64, NULL);
        free(former);
        list = realloc(list, 64 + round % 300000);
    }
    return unused;
}

static void* lose_and_end(void* unused) {
    passing = block_of(2003, NULL);
    forget();
    return unused;
}

static int hold_loaders_lock(struct dl_phdr_info* library, size_t size, void* unused) {
    pthread_barrier_wait(&ready);
    pthread_barrier_wait(&ready);
    return library != unused && size != 0;
}

static void* list_libraries(void* unused) {
    dl_iterate_phdr(hold_loaders_lock, NULL);
    return unused;
}

/* The thread cannot be stopped until its child ends, which it does when the process has. */
static void* wait_in_vfork(void* unused) {
    if (vfork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        is_in_vfork = 1;
        pause();
        _exit(0);
    }
    return unused;
}

static void start_threads(void* (*work)(void*), unsigned count) {
    pthread_t thread;
    pthread_barrier_init(&ready, NULL, count + 1);
    while (count-- > 0) pthread_create(&thread, NULL, work, NULL);
    pthread_barrier_wait(&ready);
}

static void forbid(unsigned call, unsigned action) {
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, action),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    const struct sock_fprog program = {4, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
        _exit(7);
}

static void leave(int signal) { exit(signal == SIGUSR1 ? 0 : 6); }
static void* exit_from_thread(void* unused) { exit(unused != NULL); }

static void leave_on_small_stack(void) {
    static char room[16384];
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

static void protect_block(void) {
    static void* volatile page;
    page = aligned_alloc(65536, 65536);
    memset(page, 1, 65536);
    mprotect(page, 65536, PROT_NONE);
}

int main(int count, char** words) {
    const char* const scene = count > 1 ? words[1] : "";
#define IS(name) (strcmp(scene, name) == 0)
    pthread_t thread;
    if (IS("fork") && fork() != 0) return wait(NULL) < 0;
    if (IS("locked-fork")) {
        start_threads(list_libraries, 1);
        if (fork() != 0) {
            pthread_barrier_wait(&ready);
            return wait(NULL) < 0;
        }
    }
    if (IS("inherit")) {
        forbid(SYS_wait4, SECCOMP_RET_KILL_PROCESS);
        return execl(words[0], words[0], "threads", NULL);
    }
    lose_one();
    lose_tree();
    lose_ring();
    keep_some();
    lose_behind_freed_block();
    forget();
    if (IS("threads") || strncmp(scene, "forbid", 6) == 0) {
        pthread_create(&thread, NULL, lose_and_end, NULL);
        pthread_join(thread, NULL);
        start_threads(wait_with_block, 1);
    }
    if (IS("vfork")) pthread_create(&thread, NULL, wait_in_vfork, NULL);
    while (IS("vfork") && !is_in_vfork) usleep(1000);
    if (IS("busy")) start_threads(churn, 4);
    if (IS("forbid-ptrace")) forbid(SYS_ptrace, SECCOMP_RET_KILL_PROCESS);
    if (IS("forbid-clone")) forbid(SYS_clone, SECCOMP_RET_KILL_PROCESS);
    if (IS("forbid-openat")) forbid(SYS_openat, SECCOMP_RET_KILL_PROCESS);
    if (IS("forbid-files")) forbid(SYS_openat, SECCOMP_RET_ERRNO | EACCES);
    if (IS("handler")) leave_on_small_stack();
    if (IS("protected")) protect_block();
    if (IS("thread-exits") || IS("main-ends"))
        pthread_create(&thread, NULL, IS("main-ends") ? lose_and_end : exit_from_thread, NULL);
    if (IS("thread-exits")) pause();
    if (IS("main-ends")) pthread_exit(NULL);
    if (IS("_exit")) _exit(0);
    if (IS("killed")) raise(SIGKILL);
    if (IS("exit")) {
        void* volatile local = block_of(3001, NULL);
        exit(local == NULL);
    }
    return 0;
}
