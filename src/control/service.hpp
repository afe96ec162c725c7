#pragma once

#include "session/files/store.hpp"

namespace furrow::control {

/// Raises the limit on descriptors, and ignores the signals that a failed write or a logout would send.
void prepare_collector_process();

/// The main loop of a session's collector process: collects, rotates on schedule and answers requests, until
/// the session is destroyed or the process is told to end. It calls os::report_ready().
void serve(const session::SessionEntry& session);

}  // namespace furrow::control
