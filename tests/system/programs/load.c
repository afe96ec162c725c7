/* Obeys commands such as "emit=100": first its arguments, then, after the argument "serve", those on standard
 * input, each of which it answers with its process id. Events are numbered from 0 for each writer. */
#define _GNU_SOURCE
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "load_events.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

static int writer;
static long next_number;
static long per_thread = 100;
static const char* text = "plain";
static volatile sig_atomic_t alarms;

static void check(int holds, const char* what) {
    if (holds) return;
    perror(what);
    _exit(90);
}

static void emit(long count) {
    for (const long end = next_number + count; next_number < end; next_number++) {
        errno = EDOM;
        lttng_ust_tracepoint(load, item, next_number, writer, text);
        check(errno == EDOM, "a tracepoint changed errno");
    }
}

static void* emit_in_thread(void* which) {
    for (long number = 0; number < per_thread; number++)
        lttng_ust_tracepoint(load, item, number, (int)(long)which, text);
    return NULL;
}

static void threads(long count) {
    pthread_t* started = calloc((size_t)count, sizeof *started);
    for (long index = 0; index < count; index++)
        check(pthread_create(&started[index], NULL, emit_in_thread, (void*)(index + 1)) == 0, "thread");
    for (long index = 0; index < count; index++) pthread_join(started[index], NULL);
    free(started);
}

static void* emit_until_exit(void* pause) {
    for (long number = 0;; number++) {
        lttng_ust_tracepoint(load, item, number, -1, "background");
        if (pause) usleep((useconds_t)(long)pause);
    }
    return NULL;
}

static void background(long pause) {
    pthread_t thread;
    check(pthread_create(&thread, NULL, emit_until_exit, (void*)pause) == 0, "thread");
}

/* The child goes on with the commands, as the next writer. */
static void hand_over(pid_t child) {
    int status = 0;
    check(child >= 0, "fork");
    if (child == 0) {
        writer++;
        next_number = 0;
        return;
    }
    waitpid(child, &status, 0);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 91);
}
static void fork_child(long unused) { (void)unused, hand_over(fork()); }
static void clone_child(long unused) {
    (void)unused, hand_over((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}
static void detach(long unused) {
    (void)unused;
    if (fork() != 0) _exit(0);
}

static void on_alarm(int unused) {
    (void)unused;
    lttng_ust_tracepoint(load, item, alarms, -2, "alarm");
    alarms = alarms + 1;
}

static void emit_under_signals(long count) {
    const struct itimerval often = {{0, 200}, {0, 200}};
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &often, NULL);
    emit(count);
    signal(SIGALRM, SIG_IGN);
    printf("%d\n", (int)alarms);
}

static void* finish_after_main(void* unused) {
    usleep(100000);
    emit(per_thread);
    printf("last words\n");
    return unused;
}

static void leave_main(long unused) {
    pthread_t thread;
    (void)unused;
    pthread_create(&thread, NULL, finish_after_main, NULL);
    pthread_exit(NULL);
}

static void mark_with_clock(long count) {
    for (struct timespec now; count-- > 0; usleep(2000)) {
        clock_gettime(CLOCK_MONOTONIC, &now);
        lttng_ust_tracepoint(load, mark, now.tv_sec * 1000000000L + now.tv_nsec);
    }
}

static void touch_pages(long count) {
    char* pages = mmap(NULL, (size_t)count << 16, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, (size_t)count << 16, MADV_NOHUGEPAGE);
    while (count-- > 0) pages[count << 16] = 1;
}

static void set_text_length(long length) {
    static char* kept;
    free(kept);
    text = kept = memset(calloc((size_t)length + 1, 1), 'x', (size_t)length);
}

static void pin(long unused) {
    cpu_set_t one;
    (void)unused;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    check(sched_setaffinity(0, sizeof one, &one) == 0, "pin");
}

static void count_descriptors(long unused) {
    int count = 0;
    (void)unused;
    for (int descriptor = 3; descriptor < 1024; descriptor++) count += fcntl(descriptor, F_GETFD) >= 0;
    printf("%d\n", count);
}

/* As a daemon might: closes all that it does not know, and then opens one file as often as it may. */
static void hoard_descriptors(long unused) {
    (void)unused;
    for (int descriptor = 3; descriptor < 1024; descriptor++) close(descriptor);
    for (int count = 0; count < 100; count++) open("hoarded", O_RDWR | O_CREAT, 0600);
}

static void mark(long value) { lttng_ust_tracepoint(load, mark, value); }
static void set_writer(long number) { writer = (int)number; }
static void set_per_thread(long count) { per_thread = count; }
static void rename_thread(long number) { prctl(PR_SET_NAME, number ? "renamed" : "../a/b"); }
static void become(long user) { check(setgid((gid_t)user) == 0 && setuid((uid_t)user) == 0, "setuid"); }
static void new_user_namespace(long unused) { (void)unused, check(unshare(CLONE_NEWUSER) == 0, "unshare"); }
static void enter_jail(long unused) { (void)unused, check(chroot("jail") == 0 && chdir("/") == 0, "chroot"); }
static void close_output(long unused) { (void)unused, close(STDOUT_FILENO), pause(); }
static void sleep_for(long milliseconds) { usleep((useconds_t)milliseconds * 1000); }
static void raise_signal(long number) { raise((int)number); }
static void exit_with(long status) { _exit((int)status); }

static void obey(const char* command) {
    static const struct {
        const char* name;
        void (*run)(long);
    } commands[] = {
        {"emit", emit},
        {"threads", threads},
        {"background", background},
        {"fork", fork_child},
        {"clone", clone_child},
        {"detach", detach},
        {"signals", emit_under_signals},
        {"leave", leave_main},
        {"clock", mark_with_clock},
        {"touch", touch_pages},
        {"length", set_text_length},
        {"pin", pin},
        {"descriptors", count_descriptors},
        {"hoard", hoard_descriptors},
        {"mark", mark},
        {"writer", set_writer},
        {"each", set_per_thread},
        {"rename", rename_thread},
        {"user", become},
        {"unshare", new_user_namespace},
        {"jail", enter_jail},
        {"close", close_output},
        {"sleep", sleep_for},
        {"raise", raise_signal},
        {"exit", exit_with},
    };
    const size_t length = strcspn(command, "=\n");
    for (size_t index = 0; index < sizeof commands / sizeof *commands; index++) {
        if (strlen(commands[index].name) != length || strncmp(commands[index].name, command, length) != 0)
            continue;
        commands[index].run(command[length] == '=' ? atol(command + length + 1) : 0);
        return;
    }
    check(0, command);
}

static void serve(void) {
    char line[64];
    for (;; obey(line)) {
        printf("%d\n", (int)getpid());
        fflush(stdout);
        if (!fgets(line, sizeof line, stdin)) return;
    }
}

int main(int argc, char** argv) {
    for (int index = 1; index < argc; index++)
        strcmp(argv[index], "serve") == 0 ? serve() : obey(argv[index]);
    return 0;
}
