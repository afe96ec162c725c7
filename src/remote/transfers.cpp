#include "remote/transfers.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include <climits>
#include <fstream>

#include "remote/tracee.hpp"

namespace furrow::remote {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view resuming_instructions =
    "\x0F\x05"      // syscall
    "\x59"          // pop %rcx
    "\x48\x85\xC0"  // test %rax, %rax
    "\x79\x02"      // jns past the next: a failure leaves what was done before
    "\x31\xC0"      // xor %eax, %eax
    "\x48\x01\xC8"  // add %rcx, %rax
    "\x5E\x5A\x9D"  // pop %rsi; pop %rdx; popf
    "\x59\x5C"      // pop %rcx, which system calls change anyway; pop %rsp
    "\xFF\xE1"sv;   // jmp *%rcx
static_assert(Process::place_of_resuming_code + resuming_instructions.size() <= Process::spare_code_size);

/// What those instructions pop.
struct Frame {
    uint64_t done, second, third, flags, instruction, stack;
};

bool is_blocking(const Process& process, uint64_t descriptor) {
    std::string details;
    std::getline(std::ifstream(process.folder() / fmt::format("fdinfo/{}", static_cast<int>(descriptor))),
                 details, '\0');
    const size_t flags = details.find("flags:");
    return flags != details.npos && (std::stoul(details.substr(flags + 6), nullptr, 8) & O_NONBLOCK) == 0;
}

/// A short datagram is complete.
bool is_stream(const Process& process, uint64_t descriptor) {
    char protocol[32] = "";
    getxattr((process.folder() / fmt::format("fd/{}", static_cast<int>(descriptor))).c_str(),
             "system.sockprotoname", protocol, sizeof protocol - 1);
    return std::string_view(protocol).find("TCP") != std::string_view::npos || protocol == "UNIX-STREAM"sv;
}

bool wants_all(const Process& process, const user_regs_struct& call) {
    switch (call.orig_rax) {
        case SYS_write:
        case SYS_writev: return true;
        case SYS_sendto: return (call.r10 & MSG_DONTWAIT) == 0;
        case SYS_sendmsg: return (call.rdx & MSG_DONTWAIT) == 0;
        case SYS_recvfrom:
            return (call.r10 & (MSG_WAITALL | MSG_DONTWAIT | MSG_PEEK)) == MSG_WAITALL &&
                   is_stream(process, call.rdi);
        default: return false;
    }
}

/// Without their first `done` bytes.
std::vector<iovec> rest_of(const Process& process, uint64_t address, uint64_t count, uint64_t done) {
    std::vector<iovec> parts(std::min<uint64_t>(count, IOV_MAX));
    process.read_into(address, parts.data(), parts.size() * sizeof(iovec));
    for (iovec& part : parts) {
        const uint64_t skipped = std::min(done, part.iov_len);
        part = {reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(part.iov_base) + skipped),
                part.iov_len - skipped};
        done -= skipped;
    }
    std::erase_if(parts, [](const iovec& part) { return part.iov_len == 0; });
    return parts;
}

}  // namespace

// The thread's stack gets, from the top: the parts that are left, a message header, and the Frame.
bool resume_transfer(const Process& process, user_regs_struct& registers) {
    const uint64_t done = registers.rax;
    if (static_cast<int64_t>(done) <= 0 || !wants_all(process, registers)) return false;
    const bool has_parts = registers.orig_rax == SYS_writev || registers.orig_rax == SYS_sendmsg;
    msghdr message{};
    message.msg_iov = reinterpret_cast<iovec*>(registers.rsi);
    message.msg_iovlen = registers.rdx;
    if (registers.orig_rax == SYS_sendmsg) message = process.read<msghdr>(registers.rsi);
    const std::vector<iovec> parts =
        has_parts ? rest_of(process, reinterpret_cast<uintptr_t>(message.msg_iov), message.msg_iovlen, done)
                  : std::vector<iovec>();
    if ((has_parts ? parts.empty() : done >= registers.rdx) || !is_blocking(process, registers.rdi))
        return false;

    const uint64_t parts_address =
        ((registers.rsp - red_zone) & -uint64_t{16}) - parts.size() * sizeof(iovec);
    const uint64_t frame_address = parts_address - sizeof message - sizeof(Frame);
    const std::vector<Mapping> mappings = process.mappings();
    if (find_mapping(mappings, frame_address) != find_mapping(mappings, registers.rsp)) return false;
    // What goes with a message has gone with its first byte.
    message = {message.msg_name,
               message.msg_namelen,
               reinterpret_cast<iovec*>(parts_address),
               parts.size(),
               nullptr,
               0,
               0};
    const Frame frame{done, registers.rsi, registers.rdx, registers.eflags, registers.rip, registers.rsp};
    const uint64_t code = process.spare_code() + Process::place_of_resuming_code;
    process.write(code, resuming_instructions);
    process.write(frame_address, std::string(os::bytes_of(frame)) + std::string(os::bytes_of(message)) +
                                     std::string(std::string_view(reinterpret_cast<const char*>(parts.data()),
                                                                  parts.size() * sizeof(iovec))));
    if (registers.orig_rax == SYS_sendmsg) {
        registers.rsi = parts_address - sizeof message;
    } else {
        registers.rsi = has_parts ? parts_address : registers.rsi + done;
        registers.rdx = has_parts ? parts.size() : registers.rdx - done;
    }
    registers.rsp = frame_address;
    registers.rip = code + system_call_size;
    registers.rax = static_cast<uint64_t>(restart_unless_handler);
    return true;
}

user_regs_struct registers_after_transfer(const Process& process, user_regs_struct registers) {
    while (static_cast<int64_t>(registers.orig_rax) >= 0 &&
           process.read_bytes(registers.rip - system_call_size, resuming_instructions.size()) ==
               resuming_instructions) {
        const auto frame = process.read<Frame>(registers.rsp);
        if (frame.stack <= registers.rsp) break;
        registers.rip = frame.instruction;
        registers.rsp = frame.stack;
    }
    return registers;
}

}  // namespace furrow::remote
