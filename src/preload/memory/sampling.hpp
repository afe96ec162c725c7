#pragma once

#include <algorithm>
#include <atomic>

#include "runtime/for_helpers.hpp"

// When resident memory is sampled. A recorded program has no thread of the tracer, so its own calls have to
// serve.
namespace furrow::preload {

/// In bytes. There is a sample before this much is given back, so that a short peak shows.
inline constexpr size_t large_amount = 4U << 20U;

/// Some of the large blocks. Relaxed: a wrong entry only adds or drops a sample.
inline constinit std::atomic<const void*> large_blocks[61]{};

inline std::atomic<const void*>& entry_of_large(const void* block) noexcept {
    return large_blocks[(reinterpret_cast<uintptr_t>(block) >> 12U) % std::size(large_blocks)];
}

/// A thread that allocates often looks at the clock seldom.
[[gnu::always_inline]] inline void sample_after_allocating(const void* block, size_t size) noexcept {
    constexpr uint8_t longest_pause = 64;  // calls
    static constinit thread_local uint8_t calls_left [[gnu::tls_model("initial-exec")]] = 0;
    static constinit thread_local uint8_t pause [[gnu::tls_model("initial-exec")]] = 0;
    if (size < large_amount && calls_left-- != 0) [[likely]]
        return;
    if (size >= large_amount) entry_of_large(block).store(block, std::memory_order_relaxed);
    calls_left = pause =
        furrow_adapter_sample_memory(false) ? 0 : std::min<uint8_t>(pause + 1, longest_pause);
}

[[gnu::always_inline]] inline void sample_before_freeing(const void* block) noexcept {
    std::atomic<const void*>& entry = entry_of_large(block);
    if (entry.load(std::memory_order_relaxed) != block || block == nullptr) [[likely]]
        return;
    entry.store(nullptr, std::memory_order_relaxed);
    furrow_adapter_sample_memory(true);
}

}  // namespace furrow::preload
