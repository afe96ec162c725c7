#pragma once

#include <string>

#include "collector/trace_layout.hpp"

namespace furrow::session {

struct SnapshotOutput {
    /// 0 for one that serves a single snapshot.
    uint32_t id = 0;
    std::string name = {};
    /// Absolute, or the URL of a relay.
    std::string folder = {};
    /// 0 for no limit.
    uint64_t most_bytes = 0;
};

/// What only a session's owner may change, because it says where the collector writes.
struct Settings {
    collector::TraceSettings trace;
    bool takes_snapshots = false;
    /// An absolute folder, or the URL of a relay; empty if the session has no such output.
    std::string output = {};
    /// The microseconds within which a relay's live viewers get an event; 0 if the session is not live.
    uint32_t live_timer = 0;
    SnapshotOutput snapshot_output = {};
    uint32_t snapshot_outputs_added = 0;

    bool has_local_output() const { return output.starts_with('/'); }
};

}  // namespace furrow::session
