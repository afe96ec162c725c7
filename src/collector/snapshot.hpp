#pragma once

#include <filesystem>

#include "collector/report.hpp"
#include "collector/sinks/sink.hpp"

namespace furrow::collector {

/// Writes what a session's buffers hold as new traces under `output`, the newest `max_bytes` of it at most.
/// It changes nothing in the session, which may be running, or left by a crash on another machine.
Report write_snapshot(const std::filesystem::path& session, session::TraceSettings settings,
                      const std::filesystem::path& output, uint64_t max_bytes = UINT64_MAX);
/// Writes the snapshot to `sink`, which must not have been rotated.
Report write_snapshot(const std::filesystem::path& session, session::TraceSettings settings, Sink& sink,
                      uint64_t max_bytes);

}  // namespace furrow::collector
