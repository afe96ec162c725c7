#pragma once

#include <string_view>

namespace furrow::runtime {

/// Opens and starts the clock and getcpu plug-ins that the environment names. Not under the runtime's lock.
void load_plug_ins() noexcept;

/// A message for the sessions on why a plug-in is not in effect. Empty if all are.
std::string_view plug_in_failure() noexcept;

}  // namespace furrow::runtime
