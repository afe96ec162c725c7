#pragma once

#include "triggers/actions.hpp"

namespace furrow::triggers {

/// Watches a condition on a session, which need not exist yet. It calls os::report_ready(), and returns when
/// the trigger is removed.
void watch_session(Actions& actions);

}  // namespace furrow::triggers
