#include "remote/safe_point.hpp"

#include <fmt/core.h>
#include <linux/futex.h>

#include <algorithm>

#include "filter/wildcard.hpp"
#include "os/clock.hpp"
#include "os/process_status.hpp"
#include "symbols/names.hpp"

namespace furrow::remote {
namespace {

/// dlopen() and the runtime's start need about a third of this.
constexpr uint64_t needed_stack = 96U << 10U;

bool matches_any(std::string_view text, std::initializer_list<std::string_view> patterns) {
    return std::ranges::any_of(patterns,
                               [&](std::string_view each) { return filter::matches_wildcard(each, text); });
}

bool is_in_libc(const Stacks::Frame& frame) {
    return matches_any(symbols::base_name(frame.binary), {"libc.so*", "libc-2.*", "libpthread*", "[vdso]"});
}

bool may_hold_lock(const Stacks::Frame& frame, const user_regs_struct& registers) {
    const std::string_view file = symbols::base_name(frame.binary);
    // The runtime stands in front of the waits for a child, and helpers in front of other waits.
    if (file.starts_with("libfurrow.so"))
        return !is_waiting(registers) ||
               (registers.orig_rax != SYS_wait4 && registers.orig_rax != SYS_waitid);
    if (matches_any(file, {"libfurrow-profile*", "liblttng-ust-pthread*"})) return !is_waiting(registers);
    if (matches_any(file, {"libfurrow-*", "liblttng-ust*", "*malloc*"})) return true;
    if (matches_any(file, {"ld-linux*", "ld-2.*", "libdl*"})) return true;
    if (is_in_libc(frame))
        return matches_any(frame.symbol,
                           {"*alloc*", "*free", "*memalign", "mall*", "*fork", "dl*", "_dl_*", "*exit",
                            "__cxa_finalize", "pthread_create", "set*id", "setgroups", "*setlocale"});
    return matches_any(frame.symbol,
                       {"malloc*", "calloc", "realloc", "free", "cfree", "*memalign", "aligned_alloc", "je_*",
                        "_rjem_*", "tc_*", "*tcmalloc*", "mi_*", "_mi_*", "_Znwm*", "_Znam*", "_Zd*Pv*"});
}

/// glibc waits so for the locks of its allocator, and for mutexes.
bool is_waiting_for_lock(const user_regs_struct& registers) {
    return is_waiting(registers) && registers.orig_rax == SYS_futex && registers.rsi == FUTEX_WAIT_PRIVATE &&
           registers.rdx == 2;
}

/// The kernel would restart it, but only if it saw the thread go on there.
bool is_in_restartable_sequence(const Process& process, const Tracee& thread, uint64_t instruction) {
    const uint64_t area = thread.sequence_area();
    const uint64_t sequence = area != 0 ? process.read<uint64_t>(area + 8) : 0;
    if (sequence == 0 || process.read_bytes(sequence, 24).size() != 24) return false;
    return instruction - process.read<uint64_t>(sequence + 8) < process.read<uint64_t>(sequence + 16);
}

/// Not all of libc's functions have names, so at first a thread that is running there is passed over.
bool is_safe(const Process& process, const Tracee& thread, Stacks& stacks, bool is_strict) {
    const user_regs_struct registers = thread.registers_in_program();
    if (stacks.room(registers) < needed_stack || is_in_restartable_sequence(process, thread, registers.rip))
        return false;
    const std::vector<Stacks::Frame> frames = stacks.frames(registers);
    if (frames.empty() || std::ranges::any_of(frames, [&](const Stacks::Frame& each) {
            return may_hold_lock(each, registers);
        }))
        return false;
    // A thread that is only starting or ending has nothing but libc's frames.
    if (std::ranges::all_of(frames, is_in_libc) && !is_waiting(registers)) return false;
    if (is_waiting_for_lock(registers))
        return !is_strict && std::ranges::any_of(frames, [](const Stacks::Frame& each) {
            return each.symbol.ends_with("pthread_mutex_lock");
        });
    return !is_strict || is_waiting(registers) || !is_in_libc(frames.front());
}

}  // namespace

Tracee stop_at_safe_point(const Process& process) {
    const uint64_t start = os::monotonic_now();
    const uint64_t deadline = start + 5 * os::second;
    std::optional<Stacks> stacks;
    for (unsigned round = 0; os::monotonic_now() < deadline; ++round) {
        if (round % 64 == 0) stacks.emplace(process);
        bool has_any = false;
        for (const pid_t id : os::threads_of(process.id())) {
            if (os::ProcessStatus(id).state() == 'D') {
                has_any = true;
                continue;
            }
            std::optional<Tracee> thread = Tracee::seize(process, id);
            if (!thread || thread->wait(deadline) != Tracee::Stop::interrupted) continue;
            has_any = true;
            if (is_safe(process, *thread, *stacks, os::monotonic_now() - start < 500 * os::millisecond))
                return std::move(*thread);
        }
        if (!has_any) throw Error(fmt::format("process {} has ended", process.id()));
        os::sleep_for(std::min(round * 10 * os::microsecond, 2 * os::millisecond));
    }
    throw Error(fmt::format(
        "no thread of process {} gets to a place where it could safely load a library: each stays in the "
        "allocator or the loader, or on a small stack",
        process.id()));
}

}  // namespace furrow::remote
