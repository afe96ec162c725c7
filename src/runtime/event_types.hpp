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
    /// The fields that have a value, without their names.
    Vector<furrow_field> leaves;

    // The rest is under the runtime's lock.
    Vector<char> entry;
    furrow_state state = FURROW_STATE_OFF;
    /// False once all the libraries that had this event are known to be unloaded.
    bool is_loaded = true;

    /// Acquire: pairs with the store that publishes the plan.
    const Plan& plan() const noexcept {
        return *reinterpret_cast<const Plan*>(__atomic_load_n(&route.shortcut, __ATOMIC_ACQUIRE));
    }
    shm::Blob description() const noexcept { return shm::Blob(text_of(entry)); }
};

/// Null until the event is registered. Acquire: pairs with the store that registers it.
[[gnu::always_inline]] inline const EventType* type_of(const furrow_event& event) noexcept {
    return static_cast<const EventType*>(__atomic_load_n(&event.runtime, __ATOMIC_ACQUIRE));
}

/// Under the runtime's lock.
class EventTypes {
public:
    /// Null if the description is too large, or there is no memory.
    EventType* intern(const furrow_description& description) noexcept;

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
