#pragma once

#include "os/directory.hpp"
#include "session/model/settings.hpp"
#include "shm/layout.hpp"

namespace furrow::control {

/// The clock for a new session. If `is_automatic` that is the plug-in which LTTNG_UST_CLOCK_PLUGIN names,
/// here or for the running supervisor; `trace` then gets what it says of itself. Throws if it does not work.
shm::Clock choose_clock(bool is_automatic, const os::Directory& run_directory, session::TraceSettings& trace);

/// For the supervisor, while it holds the lock of that file.
void leave_clock_choice(const os::File& supervisors_file);

}  // namespace furrow::control
