#pragma once

#include "compat/xml/writer.hpp"
#include "session/triggers/trigger.hpp"

namespace furrow::xml {

/// Adds the machine interface's <trigger>; with `counts`, also its errors.
void add_trigger(Element parent, const session::Trigger& trigger,
                 const session::TriggerCounts* counts = nullptr);

}  // namespace furrow::xml
