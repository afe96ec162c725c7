#pragma once

#include <cstddef>
#include <cstdint>

#include "unwinding/step.hpp"

namespace furrow::preload {

using unwinding::Frame;

/// That of whoever called the function into which this is inlined.
[[gnu::always_inline]] inline Frame callers_frame() noexcept {
    const auto* record = static_cast<const uint64_t*>(__builtin_frame_address(0));
#if defined(__x86_64__)
    const void* stack = record + 2;
#else
    const void* stack = __builtin_dwarf_cfa();
#endif
    return {reinterpret_cast<uintptr_t>(__builtin_return_address(0)), reinterpret_cast<uintptr_t>(stack),
            record[0]};
}

inline constexpr size_t deepest_stack = 128;

/// Laid out as the last fields of an event's payload.
struct [[gnu::packed]] CallStack {
    /// A hash of the addresses; 0 if there are none.
    uint64_t id;
    uint8_t depth;
    /// The innermost first.
    uint64_t return_addresses[deepest_stack];

    size_t bytes_used() const noexcept { return sizeof id + sizeof depth + depth * sizeof(uint64_t); }
};

/// From the helper's constructor.
void prepare_unwinding() noexcept;

/// Reads no memory that is not there, whatever the program's tables and stack hold. Keeps errno.
void unwind(const Frame& start, size_t deepest, CallStack& stack) noexcept;
/// The same in a signal handler: see unwinding::step_from_interruption().
void unwind_interrupted(const Frame& start, uint64_t link, CallStack& stack) noexcept;
/// Goes from a frame to its caller's. Returns false, with the frame unchanged, if there is none.
bool step_out(Frame& frame) noexcept;

}  // namespace furrow::preload
