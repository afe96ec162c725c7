#pragma once

#include <furrow/detail/abi.h>

#include "runtime/hash_table.hpp"
#include "runtime/plan.hpp"

namespace furrow::runtime {

/// What all events with one description share. It is never freed, so it outlives the libraries that point to
/// it, and loading one again costs no more memory.
struct EventType {
    /// Its shortcut is that of the current plan, and never null.
    furrow_route route;
    /// Null until the type's filters first give one. It has only the ranges of the type's fields.
    furrow_prefilter* inline_prefilter = nullptr;
    /// The fields that have a value, without their names.
    Vector<furrow_field> leaves;

    /// For the end of a scope: one of ThreadScopes::name_count, which goes by the name. It is set before
    /// any scope with this end is registered.
    std::optional<uint8_t> scope_name = {};
    /// Written under the runtime's lock. Relaxed: a writer finds out from the plan what is wanted.
    std::atomic<furrow_state> state = FURROW_STATE_OFF;

    // The rest is under the runtime's lock.
    Vector<char> entry = {};
    /// Its place in EventTypes::all().
    uint32_t number = 0;
    /// False once all the libraries that had this event are known to be unloaded.
    bool is_loaded = true;

    /// Acquire: pairs with the store that publishes the plan.
    const Plan& plan() const noexcept {
        return *reinterpret_cast<const Plan*>(__atomic_load_n(&route.shortcut, __ATOMIC_ACQUIRE));
    }
    bool is_on() const noexcept { return state.load(std::memory_order_relaxed) != FURROW_STATE_OFF; }
    shm::Blob description() const noexcept { return shm::Blob(text_of(entry)); }
};

/// Null until the event is registered. Acquire: pairs with the store that registers it.
[[gnu::always_inline]] inline const EventType* type_of(const furrow_event& event) noexcept {
    return static_cast<const EventType*>(__atomic_load_n(&event.runtime, __ATOMIC_ACQUIRE));
}

constexpr furrow_field number_field(const char* name, uint8_t size, uint16_t flags = 0) {
    return {name, FURROW_SHAPE_NUMBER, size, flags, 0, nullptr};
}
constexpr furrow_field string_field(const char* name) {
    return {name, FURROW_SHAPE_STRING, 0, 0, 0, nullptr};
}

/// Under the runtime's lock.
class EventTypes {
public:
    /// Null if the description is too large, or there is no memory.
    EventType* intern(const furrow_description& description) noexcept;
    /// For an event of the runtime's own, which lists of a program's events leave out.
    EventType* intern_own(const char* name, const furrow_field* fields) noexcept;

    /// The types, in the order in which they were interned.
    std::span<EventType* const> all() const noexcept { return {types_.data(), types_.size()}; }

    /// Publishes a plan with the draft's bindings, unless the type has one like it. Returns the plan that it
    /// replaced, if that is to be freed.
    static const Plan* replan(EventType& type, Plan draft) noexcept;

private:
    Vector<EventType*> types_;
    HashTable<EventType*> by_checksum_;
};

}  // namespace furrow::runtime
