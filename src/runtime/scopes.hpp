#pragma once

#include "runtime/event_types.hpp"

// Tells readers which begin an end of a scope belongs to, where the order of events does not.
// docs/architecture.md explains the rules.
namespace furrow::runtime {

/// The events that stand beside a scope's own, in whichever channel takes those.
enum ScopeMark {
    /// Gives the begin before it a number.
    scope_numbered,
    /// Gives the thread and the number of the begin that the end after it belongs to.
    scope_ending
};

/// Both under the runtime's lock. The type of a mark is null until there is a scope.
void declare_scope(EventType& end, EventTypes& types) noexcept;
const EventType* type_of_mark(ScopeMark mark) noexcept;

}  // namespace furrow::runtime
