#pragma once

#include "control/control.hpp"

namespace furrow::triggers {

/// Tells programs what to count in the session's map channels: the rules of the triggers that increment
/// those. The caller rings the doorbell.
void publish_counts(const control::Control& session);

}  // namespace furrow::triggers
