#include "runtime/seccomp.hpp"

#include <gtest/gtest.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <vector>

#include "os/sandbox.hpp"

namespace furrow::runtime {
namespace {

using os::bit_of;
using os::Calls;

uint32_t forbidden_if(uint32_t number, uint32_t action) {
    return calls_forbidden_by(
        std::vector<sock_filter>{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1), BPF_STMT(BPF_RET, action),
                                 BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)});
}

TEST(Seccomp, ForbidsOnlyWhatWouldBePunished) {
    for (const uint32_t action :
         {SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_KILL_THREAD, SECCOMP_RET_TRAP, SECCOMP_RET_TRACE})
        EXPECT_EQ(forbidden_if(SYS_membarrier, action), bit_of(Calls::barrier));
    EXPECT_EQ(forbidden_if(SYS_membarrier, SECCOMP_RET_ERRNO | 1), 0U);
    EXPECT_EQ(forbidden_if(SYS_membarrier, SECCOMP_RET_LOG), 0U);
    EXPECT_EQ(forbidden_if(SYS_reboot, SECCOMP_RET_KILL_PROCESS), 0U);
    EXPECT_EQ(forbidden_if(SYS_mremap, SECCOMP_RET_ERRNO | 1), bit_of(Calls::remapping));
    EXPECT_EQ(forbidden_if(SYS_geteuid, SECCOMP_RET_ERRNO | 1), bit_of(Calls::joining_sessions));
    EXPECT_EQ(forbidden_if(SYS_fallocate, SECCOMP_RET_ERRNO | 1), 0U);
}

TEST(Seccomp, LooksAtArguments) {
    // As OpenSSH does, which allows futexes but not FUTEX_WAKE_OP.
    const std::vector<sock_filter> program{
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_futex, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, static_cast<uint32_t>(FUTEX_CMD_MASK)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, FUTEX_WAKE_OP, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    EXPECT_EQ(calls_forbidden_by(program), bit_of(Calls::futex_update));
}

}  // namespace
}  // namespace furrow::runtime
