#pragma once

#include <cstdint>
#include <optional>

namespace furrow::unwinding {

/// How to get from a frame to its caller's, at one address of code:
///
///     origin        = (frame pointer or stack pointer) + origin_offset
///     stack pointer = origin, or if realigned or signal the word there
///     return address at origin + return_offset, or if realigned at that stack pointer + return_offset
///     frame pointer  at origin + frame_offset, if it was saved
///
/// That covers what compilers emit, realigned stacks and the frames of signal handlers.
class FrameRule {
public:
    enum Kind : uint8_t {
        outermost,
        direct,
        /// For code without unwind tables: the chain of frame pointers, which may be none.
        guessed,
        realigned,
        /// The caller was interrupted, so its address is not one after a call.
        signal,
        /// The return address is still in its register, as in a function of AArch64 that calls none.
        unsaved,
        /// The tables say something that no rule can.
        unknown
    };

    constexpr FrameRule() = default;
    /// Offsets that do not fit are cut. Without `frame_offset` the frame pointer is still the caller's.
    constexpr FrameRule(Kind kind, bool starts_at_frame_pointer, int64_t origin_offset, int64_t return_offset,
                        std::optional<int64_t> frame_offset) noexcept
        : bits_(static_cast<uint64_t>(origin_offset) << 40U | words(return_offset) << 24U |
                words(frame_offset.value_or(0)) << 8U | (frame_offset ? saves_bit : 0) |
                (starts_at_frame_pointer ? start_bit : 0) | kind) {}

    Kind kind() const noexcept { return static_cast<Kind>(bits_ & 7U); }
    bool starts_at_frame_pointer() const noexcept { return (bits_ & start_bit) != 0; }
    bool saves_frame_pointer() const noexcept { return (bits_ & saves_bit) != 0; }
    int64_t origin_offset() const noexcept { return static_cast<int64_t>(bits_) >> 40U; }
    int64_t return_offset() const noexcept { return int64_t{static_cast<int16_t>(bits_ >> 24U)} * 8; }
    int64_t frame_offset() const noexcept { return int64_t{static_cast<int16_t>(bits_ >> 8U)} * 8; }

    bool operator==(const FrameRule&) const = default;

private:
    static constexpr uint64_t start_bit = 8;
    static constexpr uint64_t saves_bit = 16;
    static constexpr uint64_t words(int64_t offset) noexcept { return static_cast<uint16_t>(offset / 8); }

    /// Not bit fields, which gcc takes apart and puts together again at each step.
    uint64_t bits_ = outermost;
};

}  // namespace furrow::unwinding
