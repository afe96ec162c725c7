#pragma once

#include "compat/xml/writer.hpp"
#include "triggers/trigger.hpp"

namespace furrow::xml {

/// Adds the machine interface's <trigger>; with `counts`, also its errors.
void add_trigger(Element parent, const triggers::Trigger& trigger,
                 const triggers::TriggerCounts* counts = nullptr);

}  // namespace furrow::xml
