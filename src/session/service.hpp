#pragma once

#include "session/store.hpp"

namespace furrow::session {

/// The life of a session's collector process: collects, rotates on schedule and answers requests, until the
/// session is destroyed or the process is told to end. It calls os::report_ready().
void serve(const SessionEntry& session);

}  // namespace furrow::session
