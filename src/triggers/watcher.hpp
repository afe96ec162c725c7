#pragma once

#include "session/files/store.hpp"

namespace furrow::triggers {

/// The body of a trigger's process, which start_collector() has started. Returns when the trigger is removed.
void watch(const session::SessionEntry& trigger);

}  // namespace furrow::triggers
