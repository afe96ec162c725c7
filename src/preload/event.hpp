#pragma once

#include <furrow/trace.h>

namespace furrow::preload {

/// One of a helper's events. Unlike FURROW_EVENT it is told its `ip`, which is in the helper's caller.
template <typename... Fields>
class Event {
public:
    /// `field_names` has a null byte after each.
    constexpr Event(const char* name, const char* field_names, int level = FURROW_LEVEL_DEFAULT)
        : heading_{name, field_names, level} {}

    /// From the helper's constructor. Until then the event is off.
    void announce() noexcept {
        using List = detail::DescribedList<std::tuple<Fields...>>;
        furrow_field fields[List::count + 1]{};
        List::describe(fields, heading_.field_names);
        const furrow_description description{
            sizeof description, heading_.name, fields, &heading_.level, nullptr, nullptr, nullptr};
        furrow_register_event(&furrow_module, &event_, &description);
    }

    [[gnu::always_inline]] void operator()(const void* caller, Fields... fields) const noexcept {
        if (FURROW_STATE_OF(event_) != FURROW_STATE_OFF)
            detail::proceed<sizeof...(Fields)>(&event_, caller, fields...);
    }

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
