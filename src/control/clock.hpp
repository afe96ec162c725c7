#pragma once

#include "os/directory.hpp"
#include "session/model/settings.hpp"
#include "shm/layout.hpp"

namespace furrow::control {

/// Chooses a new session's clock. With `is_automatic`, a plug-in that LTTNG_UST_CLOCK_PLUGIN names here or in
/// the supervisor comes first, and `trace` gets its description. Throws if the plug-in fails.
shm::Clock choose_clock(bool is_automatic, const os::Directory& run_directory, session::TraceSettings& trace);

/// Saves the supervisor's clock plug-in in its lock file, where choose_clock() reads it.
void leave_clock_choice(const os::File& supervisors_file);

}  // namespace furrow::control
