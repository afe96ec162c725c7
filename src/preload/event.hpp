#pragma once

#include <furrow/trace.h>

namespace furrow::preload {

/// One of a helper's events. Unlike FURROW_EVENT it is told its `ip`, which is in the helper's caller.
template <typename... Fields>
class Event {
public:
    /// `field_names` has a null byte after each.
    constexpr Event(const char* name, const char* field_names, int level = FURROW_LEVEL_DEFAULT)
        : heading_{name, field_names, level, nullptr, false} {}

    /// From the helper's constructor. Until then the event is off.
    void announce() noexcept {
        using List = detail::DescribedList<std::tuple<Fields...>>;
        furrow_field fields[List::count + 1]{};
        List::describe(fields, heading_.field_names);
        const furrow_description description{sizeof description,
                                             heading_.name,
                                             fields,
                                             &heading_.level,
                                             nullptr,
                                             nullptr,
                                             nullptr,
                                             nullptr,
                                             0};
        furrow_register_event(&furrow_module, &event_, &description);
    }

    [[gnu::always_inline]] void operator()(const void* caller, Fields... fields) const noexcept {
        const int state = FURROW_STATE_OF(event_);
        if (state == FURROW_STATE_OFF) return;
        if constexpr ((std::is_same_v<Fields, const char*> || ...)) {
            detail::proceed<sizeof...(Fields)>(&event_, caller, fields...);
        } else if (state == FURROW_STATE_PLAIN) [[likely]] {
            // Far less stack than a probe's buffer. The shortcut reads whole blocks of 32 bytes.
            constexpr size_t size = (sizeof fields + ... + 0);
            unsigned char payload[size / 32 * 32 + 32];
            [[maybe_unused]] unsigned char* to = payload;
            ((to = furrow_put_integer(to, detail::leaf_of(fields).value.bits, sizeof fields)), ...);
            furrow_commit(&event_, payload, size, caller);
        } else {
            furrow_value values[] = {detail::leaf_of(fields).value..., {}};
            furrow_write_values(&event_, values, caller);
        }
    }

    bool is_on() const noexcept { return FURROW_STATE_OF(event_) != FURROW_STATE_OFF; }
    constexpr const furrow_event& registered() const noexcept { return event_; }

private:
    furrow_event event_{FURROW_STATE_OFF, nullptr, nullptr};
    detail::Heading heading_;
};

template <typename... Events>
void announce(Events&... events) noexcept {
    (events.announce(), ...);
}

/// A field that is shown in hexadecimal.
using Address = const void*;

}  // namespace furrow::preload
