#pragma once

#include "session/store.hpp"

namespace furrow::session {

/// The body of a trigger's process, which start_collector() has started. Returns when the trigger is removed.
void watch(const SessionEntry& trigger);

}  // namespace furrow::session
