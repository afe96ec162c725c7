// This file is compiled for the general registers alone. It calls other code only through out_of_line().

#include "preload/hooks/open_calls.hpp"

#include "os/sandbox.hpp"
#include "preload/hooks/areas.hpp"
#include "preload/hooks/events.hpp"
#include "preload/hooks/recorder_link.hpp"
#include "runtime/for_helpers.hpp"

namespace furrow::preload::hooks {

__thread ThreadState thread_state [[gnu::tls_model("initial-exec")]];
constinit Settings settings;

namespace {

/// In a longer chain of tail calls, as in an interpreter, each further one takes the place of the last.
constexpr uint8_t max_jumps = 16;
/// Beyond this, hooks must be calling each other, through a function that the program has taken from libc.
constexpr uint32_t max_nesting = 3;
/// The runtime's own unwinders search no further either.
constexpr uint32_t longest_search = 256;

inline void order_for_signal_handlers() noexcept { asm volatile("" : : : "memory"); }

class Nesting {
public:
    Nesting() noexcept {
        if (thread_state.nesting++ == 0) thread_state.nesting_stack = reinterpret_cast<uintptr_t>(this);
        order_for_signal_handlers();
    }
    Nesting(const Nesting&) = delete;
    ~Nesting() {
        order_for_signal_handlers();
        if (thread_state.nesting != 0) --thread_state.nesting;
    }
};

template <typename Work>
[[gnu::noinline]] void out_of_line(const Work& work) noexcept {
    const Nesting nesting;
    furrow_with_vectors_saved(
        [](const void* context, const VectorState* vectors) {
            int& error = error_number();
            const int former = error;
            (*static_cast<const Work*>(context))(*vectors);
            error = former;
        },
        &work);
}

/// As furrow_now(). The kernel's own function is the only one that is sure to leave the vector registers
/// alone.
uint64_t now() noexcept {
    timespec time{};
    // Relaxed: as os::forbidden_calls.
    if (settings.read_clock != nullptr && (__atomic_load_n(furrow_adapter_forbidden_calls, __ATOMIC_RELAXED) &
                                           os::bit_of(os::Calls::clock)) == 0) [[likely]] {
        settings.read_clock(CLOCK_MONOTONIC, &time);
        return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
    }
    uint64_t nanoseconds = 0;
    out_of_line([&](const VectorState&) { nanoseconds = furrow_now(); });
    return nanoseconds;
}

[[gnu::always_inline]] inline void write_pair(const furrow_event& event, uint64_t function,
                                              uint64_t call_site) noexcept {
    const int state = FURROW_STATE_OF(event);
    if (state == FURROW_STATE_PLAIN && append_pair(&event, function, call_site)) [[likely]]
        return;
    if (state != FURROW_STATE_OFF)
        out_of_line([&, function, call_site](const VectorState&) { write_call(event, function, call_site); });
}

uint16_t held_before(uint32_t index) noexcept {
    return index == 0 ? 0 : thread_state.calls[index - 1].held_end;
}

[[gnu::noinline]] void end_slowly(const Registers* returning) noexcept {
    ThreadState& thread = thread_state;
    const uint32_t index = thread.depth - 1;
    if ((thread.calls[index].flags & (OpenCall::recorded | OpenCall::written)) == OpenCall::recorded &&
        now() - thread.calls[index].begin >= settings.min_duration)
        out_of_line([](const VectorState&) { write_late_entries(); });
    const OpenCall& call = thread.calls[index];
    const uint64_t function = call.function;
    const uint64_t call_site = call.call_site;
    const bool is_written = (call.flags & OpenCall::written) != 0;
    const Site* site = call.site();
    order_for_signal_handlers();
    thread.depth = index;
    if (!is_written) return;
    if (returning != nullptr && site != nullptr && site->result.event != 0)
        out_of_line(
            [&](const VectorState& vectors) { write_capture(site->result, *site, *returning, vectors); });
    write_pair(*exit_event, function, call_site);
}

/// Ends the innermost call. `returning` has its result, if it has one.
[[gnu::always_inline]] inline void end_call(const Registers* returning) noexcept {
    ThreadState& thread = thread_state;
    const OpenCall& call = thread.calls[thread.depth - 1];
    if (call.flags != (OpenCall::recorded | OpenCall::written) || call.site()->result.event != 0) [[unlikely]]
        return end_slowly(returning);
    const uint64_t function = call.function;
    const uint64_t call_site = call.call_site;
    order_for_signal_handlers();
    --thread.depth;
    write_pair(*exit_event, function, call_site);
}

/// Ends the calls below `stack`, which were left without a return. A signal handler on a stack of its own
/// leaves alone those that it has interrupted.
[[gnu::noinline]] void end_calls_below(uint64_t stack) noexcept {
    uint64_t lowest = 0;
    out_of_line([&](const VectorState&) { lowest = start_of_signal_stack(); });
    for (const ThreadState& thread = thread_state; thread.depth != 0; end_call(nullptr)) {
        const uint64_t own = thread.calls[thread.depth - 1].stack;
        if (own >= stack || own < lowest) break;
    }
}

/// After a switch of stacks that no hook has seen, the call that returns may lie under others.
[[gnu::noinline]] void end_displaced_calls(uint64_t stack) noexcept {
    const ThreadState& thread = thread_state;
    for (uint32_t depth = thread.depth; depth != 0 && thread.depth - depth < longest_search; --depth) {
        const OpenCall& call = thread.calls[depth - 1];
        if (call.stack == stack) {
            while (thread.depth > depth) end_call(nullptr);
            return;
        }
        if ((call.flags & OpenCall::displaced) == 0) return;
    }
}

/// Ends the calls whose return address is at `stack`: a function, and those that have jumped to it.
[[gnu::always_inline]] inline void leave(uint64_t stack, const Registers* returning) noexcept {
    ThreadState& thread = thread_state;
    if (thread.epoch != settings.epoch) [[unlikely]] {
        for (RunningCalls::Call& call : thread.running.calls) {
            if (call.stack <= stack) call.stack = 0;
        }
        return;
    }
    if (thread.depth == 0) return;
    if (const OpenCall& top = thread.calls[thread.depth - 1]; top.stack != stack) [[unlikely]] {
        if (top.stack < stack) {
            end_calls_below(stack);
        } else if ((top.flags & OpenCall::displaced) != 0) {
            end_displaced_calls(stack);
        }
    }
    while (thread.depth != 0 && thread.calls[thread.depth - 1].stack == stack) end_call(returning);
}

[[gnu::always_inline]] inline bool has_room() noexcept {
    const ThreadState& thread = thread_state;
    if (thread.epoch == settings.epoch && thread.depth != thread.capacity) [[likely]]
        return true;
    bool has_it = false;
    out_of_line([&](const VectorState&) { has_it = make_room(); });
    return has_it;
}

/// Applies the limits, and makes `call` the innermost. Returns whether its entry is to be written now.
[[gnu::always_inline]] inline bool open_call(OpenCall& call, unsigned marks) noexcept {
    ThreadState& thread = thread_state;
    const uint32_t index = thread.depth;
    if (index != 0) {
        const OpenCall& outer = thread.calls[index - 1];
        call.level = outer.level;
        call.held_end = outer.held_end;
        call.flags |= outer.flags & (OpenCall::hidden | OpenCall::displaced);
        if (outer.stack < call.stack) call.flags |= OpenCall::displaced;
    }
    if ((marks & excepted) != 0) call.flags |= OpenCall::hidden;
    if ((call.flags & OpenCall::hidden) == 0 && call.level < settings.max_depth &&
        (!settings.has_under || call.level != 0 || (marks & under) != 0)) {
        ++call.level;
        call.flags |= OpenCall::recorded;
        if (settings.min_duration == 0) [[likely]] {
            call.flags |= OpenCall::written;
        } else {
            call.begin = now();
        }
    }
    thread.calls[index] = call;
    order_for_signal_handlers();
    thread.depth = index + 1;
    order_for_signal_handlers();
    // A signal handler may have used the same entry just before it was taken.
    if (thread.calls[index].stack != call.stack) [[unlikely]]
        thread.calls[index] = call;
    return (call.flags & OpenCall::written) != 0;
}

/// Ends the calls that cannot be open any more as a function begins. Returns how many tail calls lead to it.
[[gnu::noinline]] uint8_t settle(uint64_t stack, uint64_t call_site, const Site& site) noexcept {
    const ThreadState& thread = thread_state;
    if (thread.calls[thread.depth - 1].stack < stack) end_calls_below(stack);
    for (; thread.depth != 0 && thread.calls[thread.depth - 1].stack == stack; end_call(nullptr)) {
        const OpenCall& top = thread.calls[thread.depth - 1];
        if (top.call_site == call_site && top.function != site.function && top.jumps < max_jumps)
            return top.jumps + 1;
    }
    return 0;
}

[[gnu::noinline]] void capture_arguments(const Registers& registers, const Site& site) noexcept {
    ThreadState& thread = thread_state;
    const uint8_t flags = thread.calls[thread.depth - 1].flags;
    if ((flags & OpenCall::recorded) == 0) return;
    out_of_line([&](const VectorState& vectors) {
        if ((flags & OpenCall::written) != 0) return write_capture(site.arguments, site, registers, vectors);
        hold_capture(site.arguments, registers, vectors, thread.held,
                     thread.calls[thread.depth - 1].held_end);
    });
}

[[gnu::always_inline]] inline void enter(const Registers& registers, const Site& site) noexcept {
    if (!has_room()) return out_of_line([](const VectorState&) { count_lost_call(); });
    const ThreadState& thread = thread_state;
    const uint64_t stack = registers.stack();
    OpenCall call{stack,
                  site.function,
                  *reinterpret_cast<const uint64_t*>(stack),
                  reinterpret_cast<uintptr_t>(&site),
                  0,
                  0,
                  0,
                  0,
                  0};
    if (thread.depth != 0 && thread.calls[thread.depth - 1].stack <= stack) [[unlikely]]
        call.jumps = settle(stack, call.call_site, site);
    if ((site.marks & split_part) != 0 && thread.depth != 0) [[unlikely]] {
        const Site* outer = thread.calls[thread.depth - 1].site();
        if (outer != nullptr && outer->name == site.name && (outer->marks & split_part) == 0) return;
    }
    if (open_call(call, site.marks)) write_pair(*entry_event, call.function, call.call_site);
    if (site.arguments.event != 0) [[unlikely]]
        capture_arguments(registers, site);
}

/// The calls stay open if a hook is sure to see their return. Otherwise they end here, and the trace says so.
[[gnu::noinline]] void jump_away(const Registers& registers, const Site& site) noexcept {
    const ThreadState& thread = thread_state;
    const uint64_t stack = registers.stack();
    if (thread.depth == 0 || thread.epoch != settings.epoch || thread.calls[thread.depth - 1].stack != stack)
        return;
    if (site.arguments.count != 0) {
        const uint64_t target =
            read_target(*reinterpret_cast<const Operand*>(site.arguments.operands), registers);
        if (target - site.function - 1 < site.function_size || (marks_at(target) & covered) != 0) return;
    }
    const OpenCall& top = thread.calls[thread.depth - 1];
    if ((marks_at(top.call_site) & covered) != 0) return;
    if ((top.flags & OpenCall::recorded) != 0 && is_first_cut(top.function, settings.epoch))
        out_of_line([function = top.function](const VectorState&) { write_cut(function); });
    leave(stack, nullptr);
}

/// glibc keeps the stack pointer in the seventh word of a jmp_buf, rotated and masked with the thread's
/// guard.
uint64_t target_of_long_jump(const Registers& registers) noexcept {
    constexpr unsigned first_argument = 7;
    const uint64_t stored = reinterpret_cast<const uint64_t*>(registers.general[first_argument])[6];
    uint64_t guard = 0;
    asm("mov %%fs:0x30, %0" : "=r"(guard));
    return (stored >> 17U | stored << 47U) ^ guard;
}

/// The thread goes on at `stack`, by an exception or a jump.
[[gnu::noinline]] void resume_at(uint64_t stack, uint64_t from) noexcept {
    ThreadState& thread = thread_state;
    if (thread.nesting_stack < stack) thread.nesting = 0;
    while (thread.depth != 0 && thread.epoch == settings.epoch) {
        const OpenCall& top = thread.calls[thread.depth - 1];
        const bool is_on_stack_left =
            from > stack && top.stack >= from && (top.flags & OpenCall::displaced) != 0;
        if (top.stack >= stack && !is_on_stack_left) break;
        end_call(nullptr);
    }
}

[[gnu::always_inline]] inline bool is_tracers(const Site& site) noexcept {
    if ((thread_state.nesting | static_cast<unsigned>(furrow_adapter_is_at_work)) == 0) [[likely]]
        return false;
    return furrow_adapter_is_at_work || (site.marks & in_runtime) != 0 || thread_state.nesting >= max_nesting;
}

[[gnu::noinline]] void handle_rare_hook(const Registers& registers, const Site& site) noexcept {
    const uint64_t stack = registers.stack();
    if (site.kind != Kind::caught && site.kind != Kind::long_jump && site.kind != Kind::loader &&
        is_tracers(site))
        return;
    switch (site.kind) {
        case Kind::tail_jump: return jump_away(registers, site);
        case Kind::returned: return leave(stack - sizeof stack, &registers);
        case Kind::caught: return resume_at(stack + sizeof stack, stack);
        case Kind::long_jump: return resume_at(target_of_long_jump(registers), stack);
        case Kind::loader: return out_of_line([](const VectorState&) { follow_loader(); });
        default:
            if (!FURROW_IS_ON(*reinterpret_cast<const furrow_event*>(site.arguments.event))) return;
            out_of_line(
                [&](const VectorState& vectors) { write_capture(site.arguments, site, registers, vectors); });
    }
}

}  // namespace

void write_late_entries(uint64_t time) noexcept {
    const ThreadState& thread = thread_state;
    uint32_t index = thread.depth;
    while (index != 0 && (thread.calls[index - 1].flags & OpenCall::written) == 0) --index;
    for (; index < thread.depth; ++index) {
        OpenCall& call = thread.calls[index];
        if ((call.flags & (OpenCall::recorded | OpenCall::written)) != OpenCall::recorded) continue;
        if (call.begin > time) break;
        call.flags |= OpenCall::written;
        write_late_entry(call.function, call.call_site, call.begin);
        if (call.held_end != held_before(index))
            write_held_capture(call.site()->arguments, *call.site(), thread.held + held_before(index));
    }
}

}  // namespace furrow::preload::hooks

using namespace furrow::preload::hooks;

[[gnu::used]] void furrow_handle_hook(const Registers* registers, const Site* site) noexcept {
    if (site->kind > Kind::exit) return handle_rare_hook(*registers, *site);
    if (is_tracers(*site)) return;
    site->kind == Kind::exit ? leave(registers->stack(), registers) : enter(*registers, *site);
}

// An inlined function has the stack and the call site of the one that it is in. So after a longjmp() only
// another call site, or the same place again, shows that a call has ended.
void furrow_hooks_enter(uint64_t function, uint64_t call_site, uint64_t stack, uint64_t place) {
    const ThreadState& thread = thread_state;
    if (thread.nesting >= max_nesting || furrow_adapter_is_at_work) return;
    if (!has_room()) return count_lost_call();
    while (thread.depth != 0) {
        const OpenCall& top = thread.calls[thread.depth - 1];
        if (top.stack > stack || (top.call_site == call_site && top.origin != place) ||
            (top.stack < stack && top.stack < start_of_signal_stack()))
            break;
        end_slowly(nullptr);
    }
    OpenCall call{stack, function, call_site, place, 0, 0, 0, 0, OpenCall::instrumented};
    if (open_call(call, marks_at(function))) write_pair(*entry_event, function, call_site);
}

void furrow_hooks_leave(uint64_t function) {
    const ThreadState& thread = thread_state;
    if (thread.nesting >= max_nesting || furrow_adapter_is_at_work || thread.epoch != settings.epoch) return;
    for (uint32_t depth = thread.depth; depth != 0 && thread.depth - depth < longest_search; --depth) {
        const OpenCall& call = thread.calls[depth - 1];
        if (call.function != function || call.site() != nullptr) continue;
        while (thread.depth >= depth) end_slowly(nullptr);
        return;
    }
}
