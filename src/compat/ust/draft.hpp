#pragma once

#include <furrow/detail/serialize.h>

#include <algorithm>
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
[[gnu::noinline]] inline void count_probes_of_new_thread(unsigned long change) noexcept {
    unsigned long& nesting = own_thread().nesting;
    __atomic_store_n(&nesting, nesting + change, __ATOMIC_RELEASE);
}
[[gnu::always_inline]] inline void enter_probes() noexcept {
    if (known_thread == nullptr) [[unlikely]]
        return count_probes_of_new_thread(1);
    unsigned long& nesting = known_thread->nesting;
    __atomic_store_n(&nesting, nesting + 1, __ATOMIC_RELAXED);
    std::atomic_signal_fence(std::memory_order_seq_cst);
}
[[gnu::always_inline]] inline void leave_probes() noexcept {
    if (known_thread == nullptr) [[unlikely]]
        return count_probes_of_new_thread(-1UL);
    unsigned long& nesting = known_thread->nesting;
    __atomic_store_n(&nesting, nesting - 1, __ATOMIC_RELEASE);
}

/// Strings below this length are measured as probes do, by blocks. It is 0 under Valgrind, which may object
/// to that.
[[gnu::visibility("hidden")]] extern constinit size_t short_string_limit;

/// A payload that a probe hands over field by field. The runtime gets it only when it is whole, so a probe
/// that is stopped or throws holds up nobody. The probe's own context holds where its next byte goes, which
/// saves each field a load.
class Draft {
public:
    /// `size` is LTTng's, in which a string has a null byte in place of our length. Null if the thread has no
    /// memory ready; begin_slowly() is then to follow.
    [[gnu::always_inline]] static Draft* begin(const AdaptedEvent& event, size_t size) noexcept {
        furrow_scratch_block block{};
        unsigned char* start =
            known_thread == nullptr || size > UINT32_MAX
                ? nullptr
                : runtime::try_take_scratch(*known_thread, capacity_for(event, size), block);
        return start != nullptr ? new (start) Draft(event, block) : nullptr;
    }
    /// Null if there is no memory; the event has then been counted as lost.
    static Draft* begin_slowly(const AdaptedEvent& event, size_t size) noexcept;

    unsigned char* payload() noexcept { return reinterpret_cast<unsigned char*>(this + 1); }

    // Each of these writes at `end`, and moves that on. What is rare is a jump, so that the rest needs no
    // frame.

    [[gnu::always_inline]] static void write(void*& end, const void* bytes, size_t size) noexcept {
        void* const to = std::exchange(end, static_cast<char*>(end) + size);
        if (size == sizeof(uint64_t) && bytes != nullptr) {
            std::memcpy(to, bytes, sizeof(uint64_t));
        } else if (size == sizeof(uint32_t) && bytes != nullptr) {
            std::memcpy(to, bytes, sizeof(uint32_t));
        } else if (bytes == nullptr) {
            std::memset(to, 0, size);
        } else {
            std::memcpy(to, bytes, size);
        }
    }

    /// `size` counts the null byte. The probe has evaluated the string again since it measured it.
    [[gnu::always_inline]] static void write_string(void*& end, const char* text, size_t size) noexcept {
        if (size - 1 >= short_string_limit) [[unlikely]]
            return write_long_string(end, text, size);
        const size_t length = std::min(furrow_short_length(text), size - 1);
        end = furrow_put_bytes(furrow_put_integer(static_cast<unsigned char*>(end), length, sizeof(uint32_t)),
                               text, length);
    }

    static void write_padded_text(void*& end, const char* text, size_t size) noexcept {
        const size_t length = text == nullptr ? 0 : strnlen(text, size);
        write(end, text, length);
        write(end, nullptr, size - length);
    }

    /// Ends the draft. `caller` gives the call site, if that is needed.
    template <typename Caller>
    [[gnu::always_inline]] void commit(const void* end, bool was_filtered, Caller caller) noexcept {
        const auto size = static_cast<size_t>(static_cast<const unsigned char*>(end) - payload());
        if (was_filtered || size > FURROW_LARGEST_PAYLOAD || !furrow_take_shortcut(event_, payload(), size))
            [[unlikely]]
            return commit_slowly(size, was_filtered, caller());
        runtime::return_scratch(this, block_);
    }

private:
    Draft(const AdaptedEvent& event, furrow_scratch_block block) noexcept
        : event_(&event.registered.event), block_(block) {}

    /// The shortcut reads whole blocks of 32 bytes.
    static size_t capacity_for(const AdaptedEvent& event, size_t size) noexcept {
        return (sizeof(Draft) + size + event.string_count * sizeof(uint32_t) + 32 + 15) & ~size_t{15};
    }
    static void write_long_string(void*& end, const char* text, size_t size) noexcept;
    void commit_slowly(size_t size, bool was_filtered, const void* caller) noexcept;

    const furrow_event* event_;
    furrow_scratch_block block_;
};

/// Fills a probe's context, which has the members `draft` and `end`, and returns what the probe expects.
template <typename Context>
[[gnu::noinline]] int reserve_slowly(const AdaptedEvent& event, Context& context) noexcept {
    Draft* draft = Draft::begin_slowly(event, context.data_size);
    if (draft == nullptr) return -ENOMEM;
    context.draft = draft;
    context.end = draft->payload();
    return 0;
}

template <typename Context>
[[gnu::always_inline]] inline int reserve(const AdaptedEvent& event, Context& context) noexcept {
    Draft* draft = Draft::begin(event, context.data_size);
    if (draft == nullptr) [[unlikely]]
        return reserve_slowly(event, context);
    context.draft = draft;
    context.end = draft->payload();
    return 0;
}

/// From the values that a probe has prepared. Returns whether the probe should go on to write the event.
bool run_filters(const AdaptedEvent& event, const char* stack, const void* caller) noexcept;

/// From a value that one of LTTng's context providers has filled in.
struct ContextValue {
    uint32_t tag = 0;
    uint64_t bits = 0;

    furrow_context_value converted() const noexcept;
};

}  // namespace furrow::compat
