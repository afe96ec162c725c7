#pragma once

#include <atomic>

#include "os/errno_guard.hpp"
#include "runtime/adapters.hpp"

// Memory for payloads in the making. It is not on the stack, which may be a small one of a fiber or a signal
// handler. Async-signal-safe; keeps errno.
namespace furrow::runtime {

/// Null if the thread's scratch memory lacks the room. `size` is a multiple of 16.
[[gnu::always_inline]] inline unsigned char* try_take_scratch(furrow_adapter_thread& thread, size_t size,
                                                              furrow_scratch_block& block) noexcept {
    const size_t used = thread.scratch_used;
    if (size > thread.scratch_size || used + size > thread.scratch_size) [[unlikely]]
        return nullptr;
    thread.scratch_used = used + size;
    // A signal handler must find the room taken before we use it.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    block = {&thread, used};
    return thread.scratch + used;
}

/// Like try_take_scratch(), but maps more if need be. Null if there is no memory.
[[gnu::always_inline]] inline unsigned char* take_scratch(furrow_adapter_thread& thread, size_t size,
                                                          furrow_scratch_block& block) noexcept {
    unsigned char* start = try_take_scratch(thread, size, block);
    return start != nullptr ? start : furrow_adapter_map_scratch(&thread, size, &block);
}

/// Blocks must be returned in the reverse order of taking.
[[gnu::always_inline]] inline void return_scratch(void* start, furrow_scratch_block block) noexcept {
    if (block.thread == nullptr) [[unlikely]]
        return furrow_adapter_unmap(start, block.place);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    block.thread->scratch_used = block.place;
}

}  // namespace furrow::runtime
