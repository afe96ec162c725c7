#pragma once

#include <cstdint>
#include <optional>

namespace furrow::preload {

/// How to get from a frame to its caller's, at one address of code:
///
///     origin        = (frame pointer or stack pointer) + origin_offset
///     stack pointer = origin, or if is_indirect the word there
///     return address at (origin or that stack pointer) + 8 * return_words
///     frame pointer  at origin + 8 * frame_words, if it was saved
///
/// That covers what compilers emit, realigned stacks and the frames of signal handlers.
struct FrameRule {
    enum Kind : uint8_t {
        outermost,
        direct,
        /// For code without unwind tables: the chain of frame pointers, which may be none.
        guessed,
        realigned,
        /// The caller was interrupted, so its address is not one after a call.
        signal
    };

    int64_t origin_offset : 25 = 0;
    int64_t return_words : 17 = 0;
    int64_t frame_words : 17 = 0;
    uint64_t kind : 3 = outermost;
    uint64_t starts_at_frame_pointer : 1 = 0;
    uint64_t saves_frame_pointer : 1 = 0;
};
static_assert(sizeof(FrameRule) == sizeof(uint64_t));

/// From the helper's constructor. Returns the loader's complaint if libunwind cannot be had.
const char* load_unwinder() noexcept;

/// Has libunwind read the tables for the call that returns to `return_address`. One thread at a time.
FrameRule learn_rule(uint64_t return_address) noexcept;

}  // namespace furrow::preload
