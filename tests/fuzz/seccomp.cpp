// The input is a seccomp filter that a traced program is about to install.

#include "runtime/seccomp.hpp"

#include <linux/seccomp.h>

#include <cstring>

#include "os/sandbox.hpp"
#include "target.hpp"

namespace furrow::fuzz::seccomp_target {

void run(std::string_view input) {
    std::vector<sock_filter> program(input.size() / sizeof(sock_filter));
    if (!program.empty()) std::memcpy(program.data(), input.data(), program.size() * sizeof(sock_filter));
    require((runtime::calls_forbidden_by(program) & os::bit_of(os::Calls::clock)) == 0,
            "no filter takes the clock");
}

std::vector<std::string> seeds() {
    const sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_STMT(BPF_ST, 3),
        BPF_STMT(BPF_LDX | BPF_MEM, 3),        BPF_STMT(BPF_ALU | BPF_DIV | BPF_X, 0),
        BPF_STMT(BPF_MISC | BPF_TXA, 0),       BPF_JUMP(BPF_JMP | BPF_JGT, 200, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_TRAP),   BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    return {std::string(os::bytes_of(program))};
}

const bool is_added = add_target("seccomp", {run, seeds});

}  // namespace furrow::fuzz::seccomp_target
