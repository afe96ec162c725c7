#pragma once

#include <furrow/detail/serialize.h>

#include <atomic>
#include <cstring>
#include <new>

#include "compat/ust/provider.hpp"
#include "runtime/scratch.hpp"

// The path of an event whose probe was built against LTTng. Async-signal-safe; keeps errno.
namespace furrow::compat {

/// Null until the thread's first event. Programs built with _LGPL_SOURCE know soname 1's by LTTng's name.
extern constinit thread_local furrow_adapter_thread* known_thread asm(FURROW_THREAD_SYMBOL)
    __attribute__((tls_model("initial-exec"))) FURROW_VISIBLE;

[[gnu::always_inline]] inline furrow_adapter_thread& own_thread() noexcept {
    if (known_thread == nullptr) [[unlikely]]
        known_thread = furrow_adapter_own_thread();
    return *known_thread;
}

/// Relaxed: whoever waits for these has the kernel run the fences. Release: the probe has ended.
[[gnu::always_inline]] inline void enter_probes() noexcept {
    unsigned long& nesting = own_thread().nesting;
    __atomic_store_n(&nesting, nesting + 1, __ATOMIC_RELAXED);
    std::atomic_signal_fence(std::memory_order_seq_cst);
}
[[gnu::always_inline]] inline void leave_probes() noexcept {
    unsigned long& nesting = own_thread().nesting;
    __atomic_store_n(&nesting, nesting - 1, __ATOMIC_RELEASE);
}

/// A payload that a probe hands over field by field. The runtime gets it only when it is whole, so a probe
/// that is stopped or throws holds up nobody.
class Draft {
public:
    /// `size` is LTTng's, in which a string has a null byte in place of our length. Null if there is no
    /// memory; the event has then been counted as lost.
    [[gnu::always_inline]] static Draft* begin(const AdaptedEvent& event, size_t size) noexcept {
        // The shortcut reads whole blocks of 32 bytes.
        const size_t capacity =
            (sizeof(Draft) + size + event.string_count * sizeof(uint32_t) + 32 + 15) & ~size_t{15};
        furrow_scratch_block block{};
        unsigned char* start =
            capacity < size ? nullptr : runtime::try_take_scratch(own_thread(), capacity, block);
        return start != nullptr ? new (start) Draft(block) : begin_slowly(event, size, capacity);
    }

    [[gnu::always_inline]] void write(const void* bytes, size_t size) noexcept {
        if (size == sizeof(uint64_t)) {
            std::memcpy(end_, bytes, sizeof(uint64_t));
        } else if (size == sizeof(uint32_t)) {
            std::memcpy(end_, bytes, sizeof(uint32_t));
        } else if (bytes == nullptr) {
            std::memset(end_, 0, size);
        } else {
            std::memcpy(end_, bytes, size);
        }
        end_ += size;
    }

    /// `size` counts the null byte. The probe has evaluated the string again since it measured it.
    [[gnu::always_inline]] void write_string(const char* text, size_t size) noexcept {
        const size_t length = size == 0 ? 0 : strnlen(text, size - 1);
        end_ = furrow_put_bytes(furrow_put_integer(end_, length, sizeof(uint32_t)), text, length);
    }

    void write_padded_text(const char* text, size_t size) noexcept {
        const size_t length = text == nullptr ? 0 : strnlen(text, size);
        std::memset(furrow_put_bytes(end_, text, length), 0, size - length);
        end_ += size;
    }

    /// Ends the draft.
    [[gnu::always_inline]] void commit(const AdaptedEvent& adapted, bool was_filtered,
                                       const void* caller) noexcept {
        const furrow_event* event = &adapted.registered.event;
        const auto size = static_cast<size_t>(end_ - payload());
        if (was_filtered) [[unlikely]] {
            furrow_adapter_write_accepted(event, payload(), size, caller);
        } else if (size <= FURROW_LARGEST_PAYLOAD) [[likely]] {
            furrow_commit(event, payload(), size, caller);
        } else {
            furrow_write(event, payload(), size, caller);
        }
        runtime::return_scratch(this, block_);
    }

private:
    explicit Draft(furrow_scratch_block block) noexcept : end_(payload()), block_(block) {}
    unsigned char* payload() noexcept { return reinterpret_cast<unsigned char*>(this + 1); }
    static Draft* begin_slowly(const AdaptedEvent& event, size_t size, size_t capacity) noexcept;

    unsigned char* end_;
    furrow_scratch_block block_;
};

/// From the values that a probe has prepared. Returns whether the probe should go on to write the event.
bool run_filters(const AdaptedEvent& event, const char* stack, const void* caller) noexcept;

/// From a value that one of LTTng's context providers has filled in.
struct ContextValue {
    uint32_t tag = 0;
    uint64_t bits = 0;

    furrow_context_value converted() const noexcept;
};

}  // namespace furrow::compat
