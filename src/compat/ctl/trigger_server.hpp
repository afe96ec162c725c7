#pragma once

#include "triggers/model/trigger.hpp"

// The operations on triggers, in `furrow control`.
namespace furrow::ctl {

std::string register_trigger(triggers::Trigger trigger);
void unregister_trigger(const triggers::Trigger& trigger);
triggers::TriggerCounts count_errors(const triggers::Trigger& trigger);
bool change_subscription(const std::string& subscriber, const triggers::Condition& condition, bool adds);

}  // namespace furrow::ctl
