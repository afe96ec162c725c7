#include "compat/ust/draft.hpp"

#include <pthread.h>

#include <algorithm>

#include "os/valgrind.hpp"
#include "shm/blob.hpp"

namespace furrow::compat {
namespace {

/// The child's threads get new states. The runtime's handler, which is older, has run by then.
[[gnu::constructor]] void follow_forks() {
    static constinit thread_local unsigned long nesting [[gnu::tls_model("initial-exec")]] = 0;
    pthread_atfork([] { nesting = known_thread == nullptr ? 0 : known_thread->nesting; }, nullptr,
                   [] {
                       if (known_thread != nullptr)
                           (known_thread = furrow_adapter_own_thread())->nesting = nesting;
                   });
}

[[gnu::constructor]] void choose_string_limit() {
    short_string_limit = os::is_under_valgrind() ? 0 : FURROW_LARGEST_PAYLOAD;
}

}  // namespace

constinit size_t short_string_limit = 0;
constinit thread_local furrow_adapter_thread* known_thread = nullptr;

Draft* Draft::begin_slowly(const AdaptedEvent& event, size_t size) noexcept {
    const size_t capacity = capacity_for(event, size);
    furrow_scratch_block block{};
    unsigned char* start = capacity < size ? nullptr : runtime::take_scratch(own_thread(), capacity, block);
    if (start != nullptr) return new (start) Draft(event, block);
    furrow_adapter_count_lost(&event.registered.event);
    return nullptr;
}

void Draft::write_long_string(void*& end, const char* text, size_t size) noexcept {
    const auto length = static_cast<uint32_t>(size == 0 ? 0 : strnlen(text, size - 1));
    write(end, &length, sizeof length);
    write(end, text, length);
}

void Draft::commit_slowly(size_t size, bool was_filtered, const void* caller) noexcept {
    (was_filtered ? furrow_adapter_write_accepted : furrow_write)(event_, payload(), size, caller);
    runtime::return_scratch(this, block_);
}

bool run_filters(const AdaptedEvent& event, const char* stack, const void* caller) noexcept {
    // The probe has an array of as many on its own stack.
    auto* values =
        static_cast<furrow_value*>(__builtin_alloca((event.field_count + 1) * sizeof(furrow_value)));
    const auto next = [&stack] {
        return shm::load<uint64_t>(std::exchange(stack, stack + sizeof(uint64_t)));
    };
    for (uint32_t index = 0; index < event.field_count; ++index) {
        const Slot slot = event.slots[index];
        const uint64_t first = next();
        if (slot.form == Slot::elements) {
            values[index] = {next(), first};
        } else if (slot.form == Slot::string) {
            values[index] = furrow_string(reinterpret_cast<const char*>(first));
        } else {
            const bool is_swapped = slot.swapped_bytes > 1 && slot.swapped_bytes <= sizeof first;
            values[index] = furrow_integer(
                is_swapped ? __builtin_bswap64(first) >> (64 - 8 * slot.swapped_bytes) : first);
        }
    }
    return furrow_adapter_filter(&event.registered.event, values, caller);
}

// A provider gives every integer in 64 bits and every real as a double, whatever its tag.
furrow_context_value ContextValue::converted() const noexcept {
    using shm::ValueTag;
    const auto type = static_cast<ValueTag>(std::min<uint32_t>(tag, UINT8_MAX));
    if (type == ValueTag::none || type > ValueTag::string) return furrow_context_none();
    return {type <= ValueTag::int64    ? FURROW_CONTEXT_SIGNED
            : type <= ValueTag::uint64 ? FURROW_CONTEXT_UNSIGNED
            : type <= ValueTag::real64 ? FURROW_CONTEXT_REAL
                                       : FURROW_CONTEXT_STRING,
            bits};
}

}  // namespace furrow::compat
