#pragma once

#include <algorithm>

#include "runtime/for_helpers.hpp"

namespace furrow::preload {

/// A recorded program has no thread of the tracer, so its own calls have to bring the samples of resident
/// memory. A thread that makes many looks at the clock seldom.
[[gnu::always_inline]] inline void sample_now_and_then() noexcept {
    constexpr uint8_t longest_pause = 64;  // calls
    static constinit thread_local uint8_t calls_left [[gnu::tls_model("initial-exec")]] = 0;
    static constinit thread_local uint8_t pause [[gnu::tls_model("initial-exec")]] = 0;
    if (calls_left-- != 0) [[likely]]
        return;
    calls_left = pause = furrow_adapter_sample_memory() ? 0 : std::min<uint8_t>(pause + 1, longest_pause);
}

}  // namespace furrow::preload
