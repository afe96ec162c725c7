/* Does what each argument says, in order: the things with which programs confine themselves or leave the
 * usual flow of control. It exits with 1 if one of them fails. Its events are load:item, numbered for each
 * writer. */
#define _GNU_SOURCE
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <seccomp.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "load_events.h"
#include "trap_events.h"

#define NEED(holds) ((holds) ? (void)0 : (perror(#holds), exit(1)))

static long numbers[8];
static char long_text[2000];
static const char* text = "";

static void emit(int writer, long count) {
    for (; count > 0; --count) {
        lttng_ust_tracepoint(load, item, numbers[writer], writer, text);
        ++numbers[writer];
    }
}

static void say(long number) {
    char line[32];
    const int length = snprintf(line, sizeof line, "%ld\n", number);
    NEED(write(1, line, length) == length);
}

static void wait_for(pid_t child) {
    int status = 0;
    NEED(waitpid(child, &status, 0) == child && status == 0);
}

static void move_to_cpu(int rank) {
    static cpu_set_t allowed;
    if (CPU_COUNT(&allowed) == 0) NEED(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    rank %= CPU_COUNT(&allowed);
    int cpu = 0;
    while (!CPU_ISSET(cpu, &allowed) || rank-- > 0) ++cpu;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    NEED(sched_setaffinity(0, sizeof one, &one) == 0);
}

/* ---- Privileges */

static void set_capabilities(unsigned kept) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2] = {{kept, kept, 0}};
    NEED(syscall(SYS_capset, &header, sets) == 0);
}

/* Prints each thread's lines of /proc that tell of privileges, one thread to a line. */
static void show_threads(void) {
    DIR* threads = opendir("/proc/self/task");
    for (const struct dirent* entry; (entry = readdir(threads)) != NULL;) {
        char line[512];
        snprintf(line, sizeof line, "/proc/self/task/%s/status", entry->d_name);
        FILE* status = entry->d_name[0] == '.' ? NULL : fopen(line, "r");
        if (status == NULL) continue;
        while (fgets(line, sizeof line, status) != NULL) {
            if (!strncmp(line, "Cap", 3) || !strncmp(line + 1, "id:", 3) ||
                !strncmp(line, "NoNewPrivs", 10) || !strncmp(line, "Seccomp", 7))
                if (line[0] != 'P') printf("%.*s ", (int)strlen(line) - 1, line);
        }
        puts("");
        fclose(status);
    }
    closedir(threads);
    fflush(stdout);
}

/* `names` has commas between system calls. */
static void install_filter(char* names, uint32_t for_those, uint32_t for_others, int is_for_all_threads) {
    scmp_filter_ctx filter = seccomp_init(for_others);
    NEED(seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, is_for_all_threads) == 0);
    for (const char* name; (name = strsep(&names, ",")) != NULL;)
        NEED(seccomp_rule_add(filter, for_those, seccomp_syscall_resolve_name(name), 0) == 0);
    NEED(seccomp_load(filter) == 0);
    seccomp_release(filter);
}

/* As sshd's, its header lies in memory that the loader has written to and then made read-only. */
static void install_constant_filter(void) {
    static const struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getpeername, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    static const struct sock_fprog filter = {4, (struct sock_filter*)steps};
    NEED(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

/* ---- Threads and children */

static int pipe_ends[2];
static pthread_t late_thread;
static sem_t has_started;

static void* emit_when_told(void* nothing) {
    long count = 0;
    sem_post(&has_started);
    NEED(read(pipe_ends[0], &count, sizeof count) == sizeof count);
    emit(2, count);
    return nothing;
}

static void start_thread(void) {
    NEED(sem_init(&has_started, 0, 0) == 0 && pipe(pipe_ends) == 0);
    NEED(pthread_create(&late_thread, NULL, emit_when_told, NULL) == 0 && sem_wait(&has_started) == 0);
}

static void* sandbox_itself(void* names) {
    install_filter(names, SCMP_ACT_ALLOW, SCMP_ACT_KILL_PROCESS, 0);
    sem_post(&has_started);
    pause();
    return NULL;
}

static void* set_group_when_told(void* nothing) {
    NEED(sem_wait(&has_started) == 0 && setegid(getegid()) == 0);
    return nothing;
}

static void set_own_user(int number) { NEED(number > 0 && setuid(getuid()) == 0); }

static void fork_under_signals(long count) {
    signal(SIGALRM, set_own_user);
    ualarm(300, 300);
    for (; count > 0; --count) {
        const pid_t child = fork();
        if (child == 0) _exit(0);
        wait_for(child);
    }
    ualarm(0, 0);
}

static int emit_as_child(void* count) {
    emit(1, (long)count);
    lttng_ust_tracepoint(load, mark, syscall(SYS_getpid));
    return 0;
}

static __attribute__((noinline)) void run_vfork(long count) {
    const pid_t child = vfork();
    if (child == 0) _exit(emit_as_child((void*)count));
    wait_for(child);
}

static void run_clone(int flags, long count) {
    static char stack[1 << 18] __attribute__((aligned(16)));
    const pid_t child = clone(emit_as_child, stack + sizeof stack, CLONE_VM | SIGCHLD | flags, (void*)count);
    emit(0, count);
    wait_for(child);
}

/* ---- Events that never end: their bytes cannot be read, so they fault while they hold a spare lane. */

static sigjmp_buf way_out;
static const char* trap;

static void jump_out(int number) { siglongjmp(way_out, number); }
static void end_thread(int number) { pthread_exit((void*)(long)number); }

static void start_event_that_faults(void) {
    const size_t size = 8192;
    if (trap == NULL) trap = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    lttng_ust_tracepoint(trap, bytes, trap, size);
}

static void* fault_in_thread(void* nothing) {
    start_event_that_faults();
    return nothing;
}

static void abandon_by_jumps(long count) {
    signal(SIGSEGV, jump_out);
    for (volatile long left = count; left > 0; --left) {
        if (sigsetjmp(way_out, 1) == 0) start_event_that_faults();
    }
}

static void abandon_by_exits(long count) {
    signal(SIGSEGV, end_thread);
    for (pthread_t thread; count > 0; --count)
        NEED(pthread_create(&thread, NULL, fault_in_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static ucontext_t context_out;

static void set_target_and_jump_out(int number) {
    jmp_buf unused;
    if (setjmp(unused) == 0) jump_out(number);
}
static void switch_out(int number) { NEED(number > 0 && setcontext(&context_out) == 0); }

/* free() faults on that address. */
static void leave_allocator(int by_context) {
    static void* volatile block = (void*)4096;
    static volatile int has_left;
    signal(SIGSEGV, by_context ? switch_out : set_target_and_jump_out);
    getcontext(&context_out);
    sigsetjmp(way_out, 1);
    if (!has_left++) free(block);
    free(block = malloc(12345));
}

/* ---- Limits */

static long kilobytes_of(const char* key) {
    char status[4096] = "";
    const int file = open("/proc/self/status", O_RDONLY);
    NEED(read(file, status, sizeof status - 1) > 0 && close(file) == 0);
    return atol(strstr(status, key) + strlen(key) + 1);
}

static void lock_memory(long mebibytes) {
    const struct rlimit limit = {(rlim_t)mebibytes << 20, (rlim_t)mebibytes << 20};
    NEED(setrlimit(RLIMIT_MEMLOCK, &limit) == 0);
    set_capabilities(0);
    NEED(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
}

static void obey(const char* name, char* value) {
    const long number = value != NULL ? atol(value) : 0;
#define IS(word) (strcmp(name, word) == 0)
    if (IS("emit")) emit(0, number);
    if (IS("long")) text = memset(long_text, 'x', sizeof long_text - 1);
    if (IS("cpu")) move_to_cpu((int)number);
    if (IS("mark")) lttng_ust_tracepoint(load, mark, getpid());
    if (IS("pause")) {
        char letter = 0;
        say(0);
        NEED(read(0, &letter, 1) == 1);
    }
    if (IS("keepcaps")) NEED(prctl(PR_SET_KEEPCAPS, 1) == 0);
    if (IS("user")) NEED(setresuid(number, number, number) == 0);
    if (IS("raw-user")) NEED(syscall(SYS_setresuid, number, number, number) == 0);
    if (IS("group")) NEED(setresgid(number, number, number) == 0);
    if (IS("capabilities")) set_capabilities(number);
    if (IS("unbound")) NEED(prctl(PR_CAPBSET_DROP, number) == 0);
    if (IS("unshare")) NEED(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0);
    if (IS("unshare-by-name")) NEED(((int (*)(int))dlsym(RTLD_DEFAULT, "unshare"))(CLONE_NEWUSER) == 0);
    if (IS("setns")) NEED(setns(open("/proc/self/ns/mnt", O_RDONLY), CLONE_NEWNS) == 0);
    if (IS("unshare-pids")) NEED(unshare(CLONE_NEWPID | CLONE_NEWNS) == 0);
    if (IS("no-processes")) NEED(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}) == 0);
    if (IS("signalled-forks")) fork_under_signals(number);
    if (IS("load")) NEED(dlopen(value, RTLD_NOW) != NULL);
    if (IS("leave-allocator")) leave_allocator((int)number);
    if (IS("sandboxed-thread"))
        NEED(pthread_create(&late_thread, NULL, sandbox_itself, value) == 0 && sem_wait(&has_started) == 0);
    if (IS("group-thread")) NEED(pthread_create(&late_thread, NULL, set_group_when_told, NULL) == 0);
    if (IS("post")) sem_post(&has_started);
    if (IS("only")) install_filter(value, SCMP_ACT_ALLOW, SCMP_ACT_ERRNO(EPERM), 1);
    if (IS("threads")) show_threads();
    if (IS("fork")) {
        const pid_t child = fork();
        if (child != 0) wait_for(child), exit(0);
    }
    if (IS("allow")) install_filter(value, SCMP_ACT_ALLOW, SCMP_ACT_KILL_PROCESS, 1);
    if (IS("kill")) install_filter(value, SCMP_ACT_KILL_PROCESS, SCMP_ACT_ALLOW, 0);
    if (IS("constant-filter")) install_constant_filter();
    if (IS("refuse")) install_filter(value, SCMP_ACT_ERRNO(EPERM), SCMP_ACT_ALLOW, 1);
    if (IS("strict")) NEED(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    if (IS("exit-thread")) syscall(SYS_exit, 0);
    if (IS("start-thread")) start_thread();
    if (IS("tell-thread")) NEED(write(pipe_ends[1], &number, sizeof number) > 0);
    if (IS("join-thread")) NEED(pthread_join(late_thread, NULL) == 0);
    if (IS("vfork")) run_vfork(number);
    if (IS("clone")) run_clone(0, number);
    if (IS("clone-vfork")) run_clone(CLONE_VFORK, number);
    if (IS("jumps")) abandon_by_jumps(number);
    if (IS("exits")) abandon_by_exits(number);
    if (IS("size")) say(kilobytes_of("VmSize"));
    if (IS("locked")) say(kilobytes_of("VmLck"));
    if (IS("lock")) lock_memory(number);
}

int main(int count, char** words) {
    for (int index = 1; index < count; ++index) {
        if (strcmp(words[index], "exec") == 0) {
            words[index] = words[0];
            execv(words[0], &words[index]);
        }
        const char* name = strsep(&words[index], "=");
        obey(name, words[index]);
    }
}
