#pragma once

#include "unwinding/frame_rule.hpp"

namespace furrow::unwinding {

/// A function's registers while it makes a call.
struct Frame {
    uint64_t return_address;
    uint64_t stack_pointer;
    uint64_t frame_pointer;
};

/// For code without unwind tables.
inline constexpr FrameRule chain_of_frame_pointers(FrameRule::guessed, true, 16, -8, -16);

/// No code is at an address below this.
inline constexpr uint64_t lowest_code = 4096;

/// Without the signature of pointer authentication.
constexpr uint64_t plain_address(uint64_t return_address) noexcept {
#if defined(__aarch64__)
    return return_address & ((uint64_t{1} << 48U) - 1);
#else
    return return_address;
#endif
}

/// Goes from a frame to its caller's. Returns false if there is none that can be found.
/// `reader.read(address, word)` returns whether it could read a word of the stack.
template <typename Reader>
[[gnu::always_inline]] inline bool step(Frame& frame, FrameRule rule, Reader& reader) noexcept {
    constexpr uint64_t largest_guessed_frame = 1U << 20U;
    const uint64_t former = frame.stack_pointer;
    uint64_t origin = former + rule.origin_offset();
    if (rule.starts_at_frame_pointer()) origin = frame.frame_pointer + rule.origin_offset();
    uint64_t anchor = frame.stack_pointer = origin;
    if (rule.kind() != FrameRule::direct) [[unlikely]] {
        if (rule.kind() == FrameRule::outermost || rule.kind() >= FrameRule::unsaved) return false;
        if (rule.kind() == FrameRule::guessed) {
            if (origin - former - 1 >= largest_guessed_frame) return false;
        } else if (!reader.read(origin, frame.stack_pointer)) {
            return false;
        }
        if (rule.kind() == FrameRule::realigned) anchor = frame.stack_pointer;
    }
    if (!reader.read(anchor + rule.return_offset(), frame.return_address)) return false;
    if (rule.saves_frame_pointer() && !reader.read(origin + rule.frame_offset(), frame.frame_pointer))
        return false;
    frame.return_address = plain_address(frame.return_address);
    // As if it were a return address, for the next rule and for those who look up its line.
    if (rule.kind() == FrameRule::signal) [[unlikely]] {
        // Keeps it a branch, off the path from one frame's address to the next.
        asm("" : "+r"(frame.return_address));
        ++frame.return_address;
    }
    return frame.return_address >= lowest_code;
}

/// The same for a function that was interrupted at any instruction. Its `return_address` is that
/// instruction's plus 1. `link` is AArch64's link register.
template <typename Reader>
bool step_from_interruption(Frame& frame, [[maybe_unused]] uint64_t link, FrameRule rule,
                            Reader& reader) noexcept {
#if defined(__aarch64__)
    if (rule.kind() >= FrameRule::unsaved) {
        if (rule.kind() == FrameRule::unsaved) frame.stack_pointer += rule.origin_offset();
        frame.return_address = plain_address(link);
        return frame.return_address >= lowest_code;
    }
#else
    // Among functions whose rules are expressions, only the entries of the PLT are common. They have no
    // frame.
    if (rule.kind() >= FrameRule::unsaved) rule = FrameRule(FrameRule::direct, false, 8, -8, std::nullopt);
#endif
    // Compilers do not say that an epilogue has restored the frame pointer, but its slot is then free stack.
    if (rule.kind() == FrameRule::direct && !rule.starts_at_frame_pointer() &&
        rule.origin_offset() + rule.frame_offset() < 0)
        rule = FrameRule(FrameRule::direct, false, rule.origin_offset(), rule.return_offset(), std::nullopt);
    return step(frame, rule, reader);
}

}  // namespace furrow::unwinding
