#include "sampler/blocked_call.hpp"

#include <fmt/core.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <filesystem>
#include <fstream>

namespace furrow::sampler {
namespace {

using shm::Awaited;

constexpr size_t copied_stack = 32U << 10U;

/// Returns how many bytes it has read. The kernel stops at the first page that is not there.
size_t read_memory(pid_t thread, uint64_t address, void* to, size_t size) {
    const iovec own{to, size};
    const iovec theirs{reinterpret_cast<void*>(address), size};
    return std::max<ssize_t>(process_vm_readv(thread, &own, 1, &theirs, 1, 0), 0);
}

Awaited awaited_in(long call) {
    // clang-format off
    switch (call) {
        case -1: return Awaited::page_fault;
        case SYS_futex: return Awaited::futex;
        case SYS_read: case SYS_write: case SYS_readv: case SYS_writev: case SYS_pread64: case SYS_pwrite64:
        case SYS_preadv: case SYS_pwritev: case SYS_recvfrom: case SYS_recvmsg: case SYS_recvmmsg: case SYS_sendto:
        case SYS_sendmsg: case SYS_sendmmsg: case SYS_accept: case SYS_accept4: case SYS_connect: case SYS_fsync:
        case SYS_fdatasync: case SYS_flock: case SYS_fcntl: case SYS_ioctl: case SYS_sendfile: case SYS_splice:
        case SYS_getdents64: case SYS_fallocate: case SYS_ftruncate: case SYS_sync_file_range: case SYS_openat:
            return Awaited::file;
#if defined(__x86_64__)
        case SYS_pause: return Awaited::signal;
        case SYS_poll: case SYS_select: case SYS_epoll_wait:
#endif
        case SYS_ppoll: case SYS_pselect6: case SYS_epoll_pwait: case SYS_io_uring_enter: case SYS_io_getevents:
            return Awaited::poll;
        case SYS_nanosleep: case SYS_clock_nanosleep: return Awaited::sleep;
        case SYS_wait4: case SYS_waitid: return Awaited::child;
        case SYS_rt_sigsuspend: case SYS_rt_sigtimedwait: return Awaited::signal;
        default: return Awaited::other;
    }
    // clang-format on
}

}  // namespace

std::optional<BlockedCall> look_at_blocked(pid_t process, pid_t thread, std::vector<std::byte>& stack) {
    const std::string folder = fmt::format("/proc/{}/task/{}/", process, thread);
    // The call's number and its arguments, or -1; then the stack pointer and the instruction.
    const auto read_registers = [&] {
        std::ifstream file(folder + "syscall");
        long call = 0;
        std::vector<uint64_t> words;
        if (file >> call) words.push_back(static_cast<uint64_t>(call));
        for (uint64_t word = 0; file >> std::hex >> word;) words.push_back(word);
        return words;
    };
    const std::vector<uint64_t> words = read_registers();
    if (words.size() != 3 && words.size() != 9) return std::nullopt;
    const auto call = static_cast<long>(words[0]);
    BlockedCall blocked{.kind = awaited_in(call),
                        .image = {.instruction = words.back(), .stack_pointer = words.end()[-2]}};
    stack.resize(copied_stack);
    blocked.image.stack =
        std::span(stack).first(read_memory(thread, blocked.image.stack_pointer, stack.data(), stack.size()));

    if (blocked.kind == Awaited::futex) {
        blocked.object = words[1];
        // glibc waits like this for a mutex. The caller checks that the owner is a thread.
        pthread_mutex_t mutex{};
        if ((words[2] & FUTEX_CMD_MASK) == FUTEX_WAIT && static_cast<uint32_t>(words[3]) == 2 &&
            read_memory(thread, blocked.object, &mutex, sizeof mutex) == sizeof mutex)
            blocked.owner = mutex.__data.__owner;
    } else if (call == SYS_openat) {
        char path[256] = {};
        read_memory(thread, words[2], path, sizeof path - 1);
        blocked.target = path;
    } else if (blocked.kind == Awaited::file) {
        std::error_code error;
        blocked.target =
            std::filesystem::read_symlink(fmt::format("{}fd/{}", folder, static_cast<int>(words[1])), error);
    }
    return read_registers() == words ? std::optional(std::move(blocked)) : std::nullopt;
}

}  // namespace furrow::sampler
