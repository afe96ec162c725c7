#pragma once

#include <optional>
#include <string>

#include "ctf/trace_class.hpp"

namespace furrow::session {

/// For strftime(): how traces and the names of chunks tell a time.
inline constexpr const char* date_format = "%Y%m%dT%H%M%S%z";

/// What a clock plug-in says of itself.
struct PlugInClock {
    /// 0 if there is no plug-in.
    uint64_t frequency = 0;
    std::string name;
    std::string description;
    std::string uuid;
};

/// What stays the same for all of a session's traces.
struct TraceSettings {
    std::string name;
    ctf::Format format = ctf::Format::ctf_1_8;
    /// Random. The UUIDs of the traces derive from it.
    uint64_t identity = 0;
    std::string host;
    std::string created;
    /// The UUID of the clock, by which readers know that a kernel trace shares it.
    std::string boot_id;
    /// The clock's reading that no event precedes, and the nanoseconds from the epoch to the clock's zero.
    uint64_t start_time = 0;
    int64_t epoch_offset = 0;
    /// The clock is that of the time namespace in which the session was created, this far ahead of the
    /// host's.
    int64_t namespace_offset = 0;
    /// The clock that replaces CLOCK_MONOTONIC, if its frequency is not 0.
    PlugInClock plug_in = {};
    /// Whether the metadata is wrapped in packets, as LTTng's is. Otherwise it is plain text.
    bool has_metadata_packets = false;

    static TraceSettings for_new_session(std::string name, ctf::Format format);
    /// Nothing if `created` is damaged.
    std::optional<time_t> creation_time() const;
};

struct SnapshotOutput {
    /// 0 for an output that is given for a single snapshot.
    uint32_t id = 0;
    std::string name = {};
    /// Absolute, or the URL of a relay.
    std::string folder = {};
    /// 0 for no limit.
    uint64_t max_bytes = 0;

    bool operator==(const SnapshotOutput&) const = default;
};

/// What only a session's owner may change, because it says where the collector writes.
struct Settings {
    TraceSettings trace;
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
