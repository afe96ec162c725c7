// Runs a program's seccomp filter on the system calls that the library makes after start-up.

#include "runtime/seccomp.hpp"
#include "os/newer_names.hpp"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstring>

#include "os/sandbox.hpp"

namespace furrow::runtime {
namespace {

using os::bit_of;
using os::Calls;

/// A call with typical arguments, and the groups that need it.
struct SampleCall {
    uint32_t groups;
    int number;
    int64_t arguments[6] = {};
};

constexpr uint32_t for_thread = bit_of(Calls::running_thread);
constexpr uint32_t for_joining = bit_of(Calls::joining_sessions);
constexpr uint32_t for_profiling = bit_of(Calls::profiling);
constexpr uint32_t for_patching = bit_of(Calls::patching);
constexpr uint32_t for_leaks = bit_of(Calls::checking_leaks);
constexpr uint32_t for_stopping = bit_of(Calls::stopping_threads);
constexpr uint32_t for_rewriting = bit_of(Calls::rewriting_code);
constexpr uint32_t for_reading = bit_of(Calls::reading_files) | for_joining | for_leaks | for_rewriting;
constexpr uint32_t for_mapping =
    bit_of(Calls::mapping) | bit_of(Calls::counters) | for_reading | for_thread | for_profiling;

/// Not a group: a session can be joined although the call returns an error.
constexpr uint32_t may_fail = 1U << 31U;

constexpr int64_t some_address = 0x7F0000000000;
constexpr int64_t some_size = 4096;
constexpr int64_t some_file = 9;
constexpr int64_t some_id = 999;
constexpr int64_t readable_and_writable = PROT_READ | PROT_WRITE;
constexpr int64_t thread_flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                                 CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
constexpr int clone3_number = 435;  // which older headers lack

/// docs/guest.md lists the same for users.
constexpr SampleCall sample_calls[] = {
    {bit_of(Calls::futex) | for_thread, SYS_futex, {some_address, FUTEX_WAIT}},
    {bit_of(Calls::futex) | for_thread, SYS_futex, {some_address, FUTEX_WAIT_PRIVATE}},
    {bit_of(Calls::futex) | for_thread, SYS_futex, {some_address, FUTEX_WAKE}},
    {bit_of(Calls::futex_read), SYS_futex, {some_address, FUTEX_CMP_REQUEUE_PRIVATE}},
    {bit_of(Calls::futex_update), SYS_futex, {some_address, FUTEX_WAKE_OP_PRIVATE}},
    {bit_of(Calls::ids) | for_joining | for_thread, SYS_getpid},
    {bit_of(Calls::ids) | for_joining | for_thread, SYS_gettid},
    {for_mapping,
     SYS_mmap,
     {0, some_size, readable_and_writable, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1}},
    {for_mapping | bit_of(Calls::remapping), SYS_munmap, {some_address, some_size}},
    {bit_of(Calls::remapping), SYS_mremap, {some_address, 0, some_size, MREMAP_MAYMOVE}},
    {bit_of(Calls::protection) | for_thread, SYS_mprotect, {some_address, some_size, readable_and_writable}},
    {bit_of(Calls::advice), SYS_madvise, {some_address, some_size, MADV_WIPEONFORK}},
    {bit_of(Calls::locking), SYS_mlock, {some_address, some_size}},
    {bit_of(Calls::locking), SYS_mlock2, {some_address, some_size}},
    {bit_of(Calls::locking), SYS_munlock, {some_address, some_size}},
    {bit_of(Calls::liveness), SYS_kill, {some_id, 0}},
    {bit_of(Calls::liveness), SYS_tgkill, {some_id, some_id, 0}},
    {bit_of(Calls::barrier), SYS_membarrier, {MEMBARRIER_CMD_PRIVATE_EXPEDITED}},
    {bit_of(Calls::barrier), SYS_membarrier, {os::abort_sequences}},
    {bit_of(Calls::capabilities), SYS_capget},
    {bit_of(Calls::thread_facts), SYS_prctl, {PR_GET_NAME}},
    {bit_of(Calls::thread_facts), SYS_getresuid},
    {bit_of(Calls::thread_facts), SYS_getresgid},
    {bit_of(Calls::counters), SYS_perf_event_open, {some_address, 0, -1, -1}},
    {bit_of(Calls::counters), SYS_getrusage, {RUSAGE_THREAD}},
    {bit_of(Calls::counters), SYS_clock_gettime, {CLOCK_THREAD_CPUTIME_ID}},

    {for_profiling, SYS_getpeername, {some_file}},
    {for_profiling, SYS_getsockname, {some_file}},
    {for_profiling, SYS_readlinkat, {AT_FDCWD}},
    {for_profiling, SYS_getrusage, {RUSAGE_THREAD}},
    {for_profiling, SYS_clock_gettime, {CLOCK_THREAD_CPUTIME_ID}},
    {for_profiling, SYS_timer_create, {CLOCK_THREAD_CPUTIME_ID}},
    {for_profiling, SYS_timer_settime},
    {for_profiling, SYS_timer_delete},
    {for_profiling, SYS_sigaltstack},
    {for_profiling, SYS_mprotect, {some_address, some_size, PROT_NONE}},
    {for_profiling, SYS_rt_sigprocmask, {SIG_UNBLOCK}},
    {for_profiling, SYS_gettid},

    {for_patching, SYS_socket, {AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC}},
    {for_patching, SYS_connect, {some_file}},
    {for_patching, SYS_sendto, {some_file, some_address, 8, MSG_NOSIGNAL}},
    {for_patching, SYS_recvfrom, {some_file}},
    {for_patching, SYS_rt_sigprocmask, {SIG_SETMASK}},
    {for_patching,
     SYS_mmap,
     {some_address, some_size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1}},
    {for_patching, SYS_mprotect, {some_address, some_size, readable_and_writable}},
    {for_patching, SYS_openat, {AT_FDCWD, some_address, O_PATH | O_DIRECTORY | O_CLOEXEC}},

    {for_leaks, SYS_futex, {some_address, FUTEX_WAIT_PRIVATE}},
    {for_leaks, SYS_futex, {some_address, FUTEX_WAKE_PRIVATE}},
    {for_leaks, SYS_futex, {some_address, FUTEX_CMP_REQUEUE_PRIVATE}},
    {for_leaks, SYS_getpid},
    {for_leaks, SYS_gettid},
    {for_leaks, SYS_rt_sigprocmask, {SIG_SETMASK}},
    // Not those of the child that stops the threads: its death costs the program nothing.
    {for_stopping, SYS_clone, {CLONE_FILES | CLONE_UNTRACED}},
    {for_stopping, SYS_futex, {some_address, FUTEX_WAIT}},
    {for_stopping, SYS_futex, {some_address, FUTEX_WAKE}},
    {for_stopping,
     SYS_mmap,
     {0, some_size, readable_and_writable, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1}},
    {for_stopping, SYS_prctl, {PR_SET_PTRACER}},
    {for_stopping, SYS_process_vm_readv, {some_id}},
    {for_stopping, SYS_wait4, {some_id}},
    {for_rewriting, SYS_mprotect, {some_address, some_size, readable_and_writable | PROT_EXEC}},
    {for_rewriting, SYS_mprotect, {some_address, some_size, PROT_READ | PROT_EXEC}},

    {for_reading, SYS_openat, {AT_FDCWD, some_address, O_RDONLY | O_CLOEXEC}},
    {for_reading, SYS_read, {some_file}},
    {for_reading, SYS_pread64, {some_file}},
    {for_reading | may_fail, SYS_fstat, {some_file}},
    {for_reading, SYS_newfstatat, {AT_FDCWD}},
    {for_reading | may_fail, SYS_readlinkat, {AT_FDCWD}},
    {for_reading | bit_of(Calls::counters), SYS_close, {some_file}},

    {for_joining, SYS_openat, {AT_FDCWD, some_address, O_RDWR | O_CREAT | O_CLOEXEC, 0600}},
    {for_joining, SYS_write, {some_file}},
    {for_joining, SYS_pwrite64, {some_file}},
    {for_joining, SYS_getdents64, {some_file}},
    {for_joining, SYS_fcntl, {some_file, F_OFD_SETLK}},
    {for_joining, SYS_fchmod, {some_file, 0600}},
    {for_joining | may_fail, SYS_fchmodat, {AT_FDCWD, some_address, 0700}},
    {for_joining | may_fail, SYS_mkdirat, {AT_FDCWD, some_address, 0700}},
#if defined(__x86_64__)
    {for_reading | may_fail, SYS_readlink},
    {for_joining | may_fail, SYS_chmod},
    {for_joining | may_fail, SYS_mkdir},
#endif
#if defined(__x86_64__) && !__GLIBC_PREREQ(2, 33)
    {for_reading, SYS_fstat, {some_file}},
    {for_reading, SYS_stat},
#endif
#if !defined(__x86_64__) || !__GLIBC_PREREQ(2, 31)
    // AArch64's vDSO lacks it, and an older glibc does not use the vDSO in a static program.
    {bit_of(Calls::cpu_number), SYS_getcpu},
#endif
    {for_joining | may_fail, SYS_fallocate, {some_file}},
    {for_joining, SYS_ftruncate, {some_file}},
    {for_joining, SYS_mmap, {0, some_size, readable_and_writable, MAP_SHARED, some_file}},
    {for_joining | may_fail, SYS_madvise, {some_address, some_size, MADV_DONTDUMP}},
    {for_joining | may_fail, SYS_madvise, {some_address, some_size, MADV_DONTFORK}},
    {for_joining | for_thread | may_fail, SYS_madvise, {some_address, some_size, MADV_DONTNEED}},
    {for_joining | bit_of(Calls::locking) | may_fail, SYS_prlimit64, {0, RLIMIT_FSIZE}},
    {for_joining | may_fail, SYS_prlimit64, {0, RLIMIT_AS}},
    {for_joining, SYS_getuid},
    {for_joining, SYS_geteuid},
    {for_joining | may_fail, SYS_getgid},

    // What libc does to start and end a thread, and what the listener does first.
    {for_thread, clone3_number, {some_address}},
    {for_thread, SYS_clone, {thread_flags}},
    {for_thread, SYS_mmap, {0, some_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1}},
    {for_thread, SYS_rt_sigaction, {33}},
    {for_thread, SYS_rt_sigprocmask, {SIG_SETMASK}},
    {for_thread, SYS_set_robust_list},
    {for_thread | bit_of(Calls::sequences), SYS_rseq},
    {for_thread, SYS_exit},
    {for_thread, SYS_prctl, {PR_SET_NAME}},
    {for_thread, SYS_prctl, {PR_GET_SECCOMP}},
};

bool compute(uint16_t operation, uint32_t& accumulator, uint32_t operand) noexcept {
    switch (operation) {
        case BPF_ADD: accumulator += operand; return true;
        case BPF_SUB: accumulator -= operand; return true;
        case BPF_MUL: accumulator *= operand; return true;
        case BPF_DIV: return operand != 0 && (accumulator /= operand, true);
        case BPF_OR: accumulator |= operand; return true;
        case BPF_AND: accumulator &= operand; return true;
        case BPF_XOR: accumulator ^= operand; return true;
        case BPF_LSH: accumulator <<= operand % 32; return true;
        case BPF_RSH: accumulator >>= operand % 32; return true;
        case BPF_NEG: accumulator = -accumulator; return true;
        default: return false;
    }
}

bool test(uint16_t comparison, uint32_t accumulator, uint32_t operand) noexcept {
    return comparison == BPF_JEQ   ? accumulator == operand
           : comparison == BPF_JGT ? accumulator > operand
           : comparison == BPF_JGE ? accumulator >= operand
                                   : (accumulator & operand) != 0;
}

/// Classic BPF, as far as seccomp(2) takes it. Jumps only go forward, so it ends.
uint32_t action_of(std::span<const sock_filter> program, const seccomp_data& call) noexcept {
    constexpr uint32_t invalid = SECCOMP_RET_KILL_PROCESS;
    uint32_t accumulator = 0;
    uint32_t index = 0;
    uint32_t memory[BPF_MEMWORDS] = {};
    for (size_t position = 0; position < program.size(); ++position) {
        const auto [code, if_true, if_false, constant] = program[position];
        const uint32_t operand = BPF_SRC(code) == BPF_X ? index : constant;
        uint32_t& loaded = BPF_CLASS(code) == BPF_LD ? accumulator : index;
        switch (BPF_CLASS(code)) {
            case BPF_LD:
            case BPF_LDX:
                if (BPF_MODE(code) == BPF_ABS) {
                    if (constant > sizeof call - sizeof loaded) return invalid;
                    std::memcpy(&loaded, reinterpret_cast<const char*>(&call) + constant, sizeof loaded);
                } else {
                    loaded = BPF_MODE(code) == BPF_MEM   ? memory[constant % BPF_MEMWORDS]
                             : BPF_MODE(code) == BPF_LEN ? sizeof call
                                                         : constant;
                }
                break;
            case BPF_ST: memory[constant % BPF_MEMWORDS] = accumulator; break;
            case BPF_STX: memory[constant % BPF_MEMWORDS] = index; break;
            case BPF_ALU:
                if (!compute(BPF_OP(code), accumulator, operand)) return invalid;
                break;
            case BPF_JMP:
                position += BPF_OP(code) == BPF_JA                     ? constant
                            : test(BPF_OP(code), accumulator, operand) ? if_true
                                                                       : if_false;
                break;
            case BPF_RET: return (BPF_RVAL(code) == BPF_A ? accumulator : constant) & SECCOMP_RET_ACTION_FULL;
            default: BPF_MISCOP(code) == BPF_TAX ? index = accumulator : accumulator = index;
        }
    }
    return invalid;
}

}  // namespace

uint32_t calls_forbidden_by(std::span<const sock_filter> program) noexcept {
#if defined(__x86_64__)
    constexpr uint32_t architecture = AUDIT_ARCH_X86_64;
#else
    constexpr uint32_t architecture = AUDIT_ARCH_AARCH64;
#endif
    uint32_t forbidden = 0;
    for (const SampleCall& sample : sample_calls) {
        seccomp_data call{sample.number, architecture, some_address, {}};
        std::memcpy(call.args, sample.arguments, sizeof call.args);
        const uint32_t action = action_of(program, call);
        if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG) continue;
        const uint32_t needing_success =
            bit_of(Calls::remapping) | for_stopping | ((sample.groups & may_fail) != 0 ? 0 : for_joining);
        forbidden |= action == SECCOMP_RET_ERRNO ? sample.groups & needing_success : sample.groups;
    }
    return forbidden & ~may_fail;
}

}  // namespace furrow::runtime
