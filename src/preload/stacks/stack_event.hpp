#pragma once

#include <new>

#include "preload/event.hpp"
#include "preload/stacks/call_stack.hpp"
#include "runtime/for_helpers.hpp"
#include "runtime/scratch.hpp"

namespace furrow::preload {

/// An event of numbers, which ends with the call stack. The collector leaves out the addresses of a stack
/// that the file already has.
template <typename... Fields>
class StackEvent {
public:
    /// `field_names` has a null byte after each.
    constexpr StackEvent(const char* name, const char* field_names, size_t deepest = deepest_stack)
        : name_(name), field_names_(field_names), deepest_(deepest) {}

    void announce() noexcept {
        furrow_field fields[sizeof...(Fields) + 3]{};
        detail::DescribedList<std::tuple<Fields...>>::describe(fields, field_names_);
        fields[sizeof...(Fields)] = {"stack_id", FURROW_SHAPE_NUMBER, 8, FURROW_FIELD_HEXADECIMAL, 0,
                                     nullptr};
        fields[sizeof...(Fields) + 1] = {"stack",
                                         FURROW_SHAPE_SEQUENCE,
                                         8,
                                         FURROW_FIELD_HEXADECIMAL | FURROW_FIELD_ONCE,
                                         sizeof(CallStack::depth),
                                         nullptr};
        const furrow_description description{
            sizeof description, name_, fields, nullptr, nullptr, nullptr, nullptr, nullptr, 0};
        furrow_register_event(&furrow_module, &event_, &description);
    }

    [[gnu::always_inline]] void operator()(const Frame& caller, Fields... fields) const noexcept {
        if (FURROW_STATE_OF(event_) != FURROW_STATE_OFF) write(caller, nullptr, fields...);
    }

    /// From a signal handler, with the registers of the code that it has interrupted.
    void write_interrupted(const Frame& interrupted, uint64_t link, Fields... fields) const noexcept {
        if (!is_on()) return;
        CallStack stack;
        unwind_interrupted(interrupted, link, stack);
        write_values(stack, reinterpret_cast<Address>(interrupted.return_address), nullptr, fields...);
    }

    bool is_on() const noexcept { return FURROW_STATE_OF(event_) != FURROW_STATE_OFF; }

    /// Where a filter drops this event, `substitute` is written with the first of the fields.
    template <typename First, typename... Rest>
    [[gnu::always_inline]] void write_or(const Event<First>& substitute, const Frame& caller, First first,
                                         Rest... rest) const noexcept {
        if (FURROW_STATE_OF(event_) == FURROW_STATE_OFF)
            return substitute(reinterpret_cast<Address>(caller.return_address), first);
        write(caller, &substitute.registered(), first, rest...);
    }

private:
    struct Payload {
        unsigned char numbers[(sizeof(Fields) + ...)];
        CallStack stack;
    };

    [[gnu::noinline]] void write(const Frame& caller, const furrow_event* substitute,
                                 Fields... fields) const noexcept {
        furrow_scratch_block block{};
        unsigned char* bytes =
            runtime::take_scratch(*furrow_adapter_own_thread(), (sizeof(Payload) + 15) / 16 * 16, block);
        if (bytes == nullptr) return furrow_adapter_count_lost(&event_);
        Payload& payload = *new (bytes) Payload;
        unsigned char* to = payload.numbers;
        ((to = furrow_put_integer(to, detail::leaf_of(fields).value.bits, sizeof fields)), ...);
        unwind(caller, deepest_, payload.stack);
        const void* place = reinterpret_cast<Address>(caller.return_address);
        const size_t size = sizeof payload.numbers + payload.stack.bytes_used();
        if (FURROW_STATE_OF(event_) != FURROW_STATE_PLAIN) {
            write_values(payload.stack, place, substitute, fields...);
        } else if (size <= FURROW_LARGEST_PAYLOAD) {
            furrow_commit(&event_, bytes, size, place);
        } else {
            furrow_write(&event_, bytes, size, place);
        }
        runtime::return_scratch(bytes, block);
    }

    /// Out of line, so that the values take no stack while it is being unwound.
    [[gnu::noinline]] void write_values(const CallStack& stack, const void* place,
                                        const furrow_event* substitute, Fields... fields) const noexcept {
        furrow_value values[] = {detail::leaf_of(fields).value..., furrow_integer(stack.id),
                                 furrow_elements(stack.return_addresses, stack.depth)};
        if (substitute != nullptr)
            return furrow_adapter_write_or_substitute(&event_, substitute, values, place);
        furrow_write_values(&event_, values, place);
    }

    furrow_event event_{FURROW_STATE_OFF, nullptr, nullptr};
    const char* name_;
    const char* field_names_;
    size_t deepest_;
};

}  // namespace furrow::preload
