#pragma once

#include "control/control.hpp"
#include "triggers/model/trigger.hpp"

namespace furrow::triggers {

/// A warning for each channel that the trigger names in vain.
std::vector<std::string> missing_channels(const Trigger& trigger);

/// Tells programs what to count in the session's map channels: the rules of the triggers that increment
/// those. The caller rings the doorbell.
void publish_counts(const control::Control& session);

}  // namespace furrow::triggers
