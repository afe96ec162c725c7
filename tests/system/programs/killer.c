/* Runs a command under ptrace, and ends it at an exact place:
 *
 *     killer kill|hold at COUNT FILE ADDRESS,... COMMAND...   the COUNTth time it reaches one of these
 *     killer kill|hold call COUNT - - COMMAND...              before its COUNTth system call
 *     killer kill|hold step COUNT - - COMMAND...              COUNT instructions after it raises SIGUSR2
 *     killer kill among COUNT FILE ADDRESS,... COMMAND...     like `at`, in any of its threads and children
 *
 * With a COUNT above 1 the addresses must be those of FURROW_STEP's idle instructions. `hold` prints a line,
 * waits for one, and lets the command go on. The exit status is 0 if the place was reached and 3 if not. */
#define _GNU_SOURCE
#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
#define PROGRAM_COUNTER rip
typedef unsigned char Trap;
static const Trap trap = 0xCC;
static const long passed_by_trap = 1;
#else
#define PROGRAM_COUNTER pc
typedef unsigned Trap;
static const Trap trap = 0xD4200000;
static const long passed_by_trap = 0;
#endif

static pid_t child;
static unsigned long traps[256];
static Trap originals[256];
static int trap_count;

/* Returns the signal that it stopped for; other signals are passed on. */
static int resume(enum __ptrace_request how) {
    for (long passed = 0;;) {
        int status = 0;
        ptrace(how, child, 0, passed);
        if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status)) exit(3);
        passed = WSTOPSIG(status);
        if ((passed & 0x7F) == SIGTRAP || passed == SIGUSR2) return (int)passed;
    }
}

static Trap exchange_code(unsigned long address, Trap code) {
    const unsigned long word = (unsigned long)ptrace(PTRACE_PEEKTEXT, child, address, 0);
    ptrace(PTRACE_POKETEXT, child, address, word - (Trap)word + code);
    return (Trap)word;
}

static void move_program_counter(long bytes) {
    struct user_regs_struct registers;
    struct iovec place = {&registers, sizeof registers};
    ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &place);
    registers.PROGRAM_COUNTER += (unsigned long)bytes;
    ptrace(PTRACE_SETREGSET, child, NT_PRSTATUS, &place);
}

/* 0 until its code is mapped. */
static unsigned long base_of(const char* file) {
    char line[8192];
    unsigned long first = 0;
    int has_code = 0;
    snprintf(line, sizeof line, "/proc/%d/maps", child);
    FILE* maps = fopen(line, "r");
    while (maps && fgets(line, sizeof line, maps)) {
        if (!strstr(line, file)) continue;
        if (!first) first = strtoul(line, NULL, 16);
        has_code |= strstr(line, " r-xp ") != NULL;
    }
    if (maps) fclose(maps);
    return has_code ? first : 0;
}

static void plant_traps(const char* file, char* list) {
    while (!base_of(file)) resume(PTRACE_SYSCALL);
    for (char* word = strtok(list, ","); word && trap_count < 256; word = strtok(NULL, ","), trap_count++) {
        traps[trap_count] = base_of(file) + strtoul(word, NULL, 0);
        originals[trap_count] = exchange_code(traps[trap_count], trap);
    }
}

static void run_to_addresses(long count, const char* file, char* list) {
    plant_traps(file, list);
    while (count > 0) {
        if (resume(PTRACE_CONT) != SIGTRAP) continue;
        move_program_counter((--count > 0 ? (long)sizeof(Trap) : 0) - passed_by_trap);
    }
    while (trap_count-- > 0) exchange_code(traps[trap_count], originals[trap_count]);
}

/* Kills the process that gets there. Only for x86-64, where a trap takes the place of the idle instruction.
 */
static void run_family_to_addresses(long count, const char* file, char* list) {
    plant_traps(file, list);
    ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_EXITKILL);
    int status = 0;
    pid_t thread = child;
    for (long passed = 0; count > 0;) {
        ptrace(PTRACE_CONT, thread, 0, passed);
        thread = waitpid(-1, &status, __WALL);
        if (thread < 0 || (thread == child && !WIFSTOPPED(status))) exit(3);
        passed = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        count -= passed == SIGTRAP && status >> 16 == 0;
        if (passed == SIGTRAP || passed == SIGSTOP) passed = 0;
    }
    kill(thread, SIGKILL);
    kill(child, SIGKILL);
    while (waitpid(-1, &status, __WALL) > 0) continue;
    exit(0);
}

int main(int count, char** words) {
    int status = 0;
    if (count < 7) return 2;
    long times = strtol(words[3], NULL, 10);
    child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execv(words[6], words + 6);
        _exit(127);
    }
    waitpid(child, &status, 0);
    ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
    if (strcmp(words[2], "at") == 0) {
        run_to_addresses(times, words[4], words[5]);
    } else if (strcmp(words[2], "among") == 0) {
        run_family_to_addresses(times, words[4], words[5]);
    } else if (strcmp(words[2], "call") == 0) {
        /* It stops before and after each. */
        for (times = times * 2 - 1; times > 0;) times -= resume(PTRACE_SYSCALL) == (SIGTRAP | 0x80);
    } else {
        while (resume(PTRACE_CONT) != SIGUSR2) continue;
        while (times-- > 0) resume(PTRACE_SINGLESTEP);
    }
    if (strcmp(words[1], "hold") == 0) {
        puts("held");
        fflush(stdout);
        getchar();
        ptrace(PTRACE_DETACH, child, 0, 0);
    } else {
        kill(child, SIGKILL);
    }
    waitpid(child, &status, 0);
    return strcmp(words[1], "hold") == 0 && status != 0 ? 1 : 0;
}
