// The watched functions that are no more than a system call. libc has no second name by which to reach them.

#include <sys/syscall.h>

#include <cerrno>

#include "runtime/static/watchers.hpp"

namespace furrow::runtime {

extern "C" Word furrow_plain_syscall(Word number, Word first, Word second, Word third, Word fourth,
                                     Word fifth, Word sixth) {
#if defined(__x86_64__)
    register Word r10 asm("r10") = fourth;
    register Word r8 asm("r8") = fifth;
    register Word r9 asm("r9") = sixth;
    Word result = number;
    asm volatile("syscall"
                 : "+a"(result)
                 : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                 : "rcx", "r11", "memory");
#else
    register Word x8 asm("x8") = number;
    register Word x0 asm("x0") = first;
    register Word x1 asm("x1") = second;
    register Word x2 asm("x2") = third;
    register Word x3 asm("x3") = fourth;
    register Word x4 asm("x4") = fifth;
    register Word x5 asm("x5") = sixth;
    asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    const Word result = x0;
#endif
    constexpr Word highest_error = 4095;
    if (result >= 0 || result < -highest_error) return result;
    errno = static_cast<int>(-result);
    return -1;
}

namespace {

template <Word number>
Word plain(Word first, Word second, Word third, Word fourth, Word fifth, Word sixth, Word /*unused*/) {
    return furrow_plain_syscall(number, first, second, third, fourth, fifth, sixth);
}

}  // namespace

extern "C" Word furrow_plain_prctl(Word option, Word first, Word second, Word third, Word fourth) {
    return furrow_plain_syscall(SYS_prctl, option, first, second, third, fourth, 0);
}

FURROW_WATCHED("furrow_static_syscall", syscall, furrow_plain_syscall)
FURROW_WATCHED("furrow_static_prctl", prctl, plain<SYS_prctl>)
FURROW_WATCHED("capset", capset, plain<SYS_capset>)
FURROW_WATCHED("unshare", unshare, plain<SYS_unshare>)
FURROW_WATCHED("setns", setns, plain<SYS_setns>)
FURROW_WATCHED("mlockall", mlockall, plain<SYS_mlockall>)

}  // namespace furrow::runtime
