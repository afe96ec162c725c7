#include "remote/borrowed_thread.hpp"

#include <cpuid.h>
#include <fmt/core.h>
#include <ucontext.h>

#include <csignal>
#include <cstring>

#include "os/clock.hpp"
#include "os/step.hpp"
#include "shm/blob.hpp"

namespace furrow::remote {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view return_instructions =
    "\x48\x89\xC7"    // mov %rax, %rdi: keeps the result
    "\x89\x2B"        // mov %ebp, (%rbx): restores errno
    "\xB8\x0F\0\0\0"  // mov $SYS_rt_sigreturn, %eax
    "\x0F\x05"        // syscall
    "\xEB\xF7"sv;     // once more, if the tracer has put another call in its place and then died
static_assert(return_instructions.size() <= Process::place_of_resuming_code);
constexpr uint64_t after_system_call = 12;

constexpr uint64_t room_for_texts = 16U << 10U;
constexpr uint64_t patience = 20 * os::second;

/// As the kernel has it in a signal's frame: only the parts that are in use, with its marks before and after.
std::string for_signal_frame(std::string state) {
    constexpr size_t marks_offset = 464;
    constexpr size_t header_offset = 512;
    const uint64_t parts = shm::load<uint64_t>(&state[header_offset]) | 3U;
    uint32_t size = header_offset + 64;
    for (unsigned part = 2; part < 63; ++part) {
        unsigned length = 0, offset = 0, unused = 0;
        if ((parts >> part & 1U) != 0) __get_cpuid_count(0xD, part, &length, &offset, &unused, &unused);
        size = std::max(size, offset + length);
    }
    const _fpx_sw_bytes marks{FP_XSTATE_MAGIC1, size + uint32_t{FP_XSTATE_MAGIC2_SIZE}, parts, size, {}};
    state.resize(size);
    std::memcpy(&state[marks_offset], &marks, sizeof marks);
    return state + std::string(os::bytes_of(uint32_t{FP_XSTATE_MAGIC2}));
}

}  // namespace

BorrowedThread::BorrowedThread(const Process& process, Tracee thread, uint64_t errno_location)
    : process_(process),
      thread_(std::move(thread)),
      return_code_(process.spare_code()),
      former_code_(process.read_bytes(return_code_, return_instructions.size())),
      registers_(thread_.registers()),
      vector_state_(thread_.vector_state()),
      blocked_signals_(thread_.blocked_signals()) {
    write_frame();
    process_.write(return_code_, return_instructions);
    FURROW_STEP("remote.frame_written");
    errno_address_ = texts_;
    errno_address_ = call(errno_location);
    errno_value_ = process_.read<int>(errno_address_);
}

BorrowedThread::~BorrowedThread() {
    try {
        if (state_ != State::in_call) restore();
    } catch (const Error&) {
        // It has been killed, or restores itself.
    }
}

// After an earlier stop, the number is that of restart_syscall(). libc loads the real one just before the
// call.
uint64_t BorrowedThread::waiting_call() const {
    if (registers_.orig_rax != SYS_restart_syscall) return registers_.orig_rax;
    const std::string before = process_.read_bytes(registers_.rip - 32, 32);
    for (const uint32_t number : {SYS_clock_nanosleep, SYS_nanosleep, SYS_poll, SYS_futex}) {
        if (before.find("\xB8" + std::string(os::bytes_of(number))) != before.npos) return number;
    }
    return registers_.orig_rax;
}

void BorrowedThread::write_frame() {
    const std::string vectors = for_signal_frame(vector_state_);
    texts_ = (registers_.rsp - red_zone - room_for_texts) & -uint64_t{64};
    const uint64_t vectors_address = (texts_ - vectors.size()) & -uint64_t{64};
    context_ = (vectors_address - sizeof(ucontext_t)) & -uint64_t{16};

    user_regs_struct saved = registers_;
    if (is_waiting(saved)) {
        saved.rip -= system_call_size;
        saved.rax = waiting_call();
    }
    constexpr unsigned long has_vectors_and_stack_segment = 7;
    const unsigned long long general[] = {saved.r8,
                                          saved.r9,
                                          saved.r10,
                                          saved.r11,
                                          saved.r12,
                                          saved.r13,
                                          saved.r14,
                                          saved.r15,
                                          saved.rdi,
                                          saved.rsi,
                                          saved.rbp,
                                          saved.rbx,
                                          saved.rdx,
                                          saved.rax,
                                          saved.rcx,
                                          saved.rsp,
                                          saved.rip,
                                          saved.eflags,
                                          saved.cs | saved.ss << 48U};
    ucontext_t context{};
    context.uc_flags = has_vectors_and_stack_segment;
    // The kernel passes over flags that make no sense, and so keeps the thread's stack for handlers.
    context.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE;
    std::memcpy(context.uc_mcontext.gregs, general, sizeof general);
    context.uc_mcontext.fpregs = reinterpret_cast<fpregset_t>(vectors_address);
    std::memcpy(&context.uc_sigmask, &blocked_signals_, sizeof blocked_signals_);
    process_.write(vectors_address, vectors);
    process_.write(context_, os::bytes_of(context));
}

uint64_t BorrowedThread::text(const std::string& text) {
    if (text.size() >= room_for_texts - texts_size_) throw Error("the path " + text + " is too long");
    process_.write(texts_ + texts_size_, {text.c_str(), text.size() + 1});
    return texts_ + std::exchange(texts_size_, texts_size_ + text.size() + 1);
}

uint64_t BorrowedThread::call(uint64_t function, const std::array<uint64_t, 4>& arguments) {
    constexpr uint64_t direction_flag = 0x400;
    user_regs_struct now = registers_;
    now.rip = function;
    now.rsp = context_ - sizeof(uint64_t);
    std::tie(now.rdi, now.rsi, now.rdx, now.rcx) = std::tuple_cat(arguments);
    now.rbx = errno_address_;
    now.rbp = static_cast<uint32_t>(errno_value_);
    now.eflags &= ~direction_flag;
    // The system call that it is entering has to be one that any seccomp filter allows.
    now.orig_rax = state_ == State::returned ? SYS_getpid : UINT64_MAX;
    process_.write(now.rsp, os::bytes_of(return_code_));
    thread_.set_registers(now);
    state_ = State::in_call;
    FURROW_STEP("remote.call_prepared");
    thread_.set_blocked_signals(UINT64_MAX);
    texts_size_ = 0;
    for (const uint64_t deadline = os::monotonic_now() + patience;;) {
        thread_.run_to_system_call();
        const Tracee::Stop stop = thread_.wait(deadline);
        if (stop == Tracee::Stop::ended) throw Error(fmt::format("process {} has ended", process_.id()));
        if (stop == Tracee::Stop::timeout)
            throw Error(
                fmt::format("thread {} of process {} waits for a lock that the program does not release",
                            thread_.id(), process_.id()));
        if (stop == Tracee::Stop::fault) {
            state_ = State::faulted;
            restore();
            throw Error(
                fmt::format("thread {} of process {} cannot run Furrow's code", thread_.id(), process_.id()));
        }
        now = thread_.registers();
        FURROW_STEP("remote.in_call");
        has_slept_ = has_slept_ || now.orig_rax == SYS_nanosleep || now.orig_rax == SYS_clock_nanosleep;
        if (now.rip != return_code_ + after_system_call || now.orig_rax != SYS_rt_sigreturn) continue;
        state_ = State::returned;
        FURROW_STEP("remote.call_returned");
        return now.rdi;
    }
}

// The registers go back at a stop like the first, so that the kernel restarts the system call as it would
// have.
void BorrowedThread::restore() {
    if (state_ == State::returned) {
        user_regs_struct now = thread_.registers();
        now.orig_rax = SYS_getpid;
        thread_.set_registers(now);
        FURROW_STEP("remote.return_withheld");
        thread_.run_to_interruption();
        if (thread_.wait(os::monotonic_now() + patience) != Tracee::Stop::interrupted) return;
    }
    if (std::exchange(state_, State::as_found) != State::as_found) {
        user_regs_struct former = registers_;
        if (has_slept_ && is_waiting(former) && static_cast<int64_t>(former.rax) == restart_with_rest) {
            former.orig_rax = waiting_call();
            former.rax = static_cast<uint64_t>(restart_unless_handler);
        }
        thread_.set_vector_state(vector_state_);
        thread_.set_blocked_signals(blocked_signals_);
        FURROW_STEP("remote.signals_restored");
        thread_.set_registers(former);
    }
    // A thread that an earlier recorder has left may still need the instructions, and then these are they.
    process_.write(return_code_, former_code_);
}

}  // namespace furrow::remote
