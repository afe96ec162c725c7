#pragma once

// The messages that keep LTTng's wording, because scripts parse them. Each says who does. Listings also keep
// LTTng's layout and labels: Trace Compass's control view reads those of `list`, and LTTng's regression suite
// compares those of `list-triggers`.
namespace furrow::cli::parsed {

/// Trace Compass, and scripts that need the name of a session that they did not name.
inline constexpr char session_created[] = "{} {} created.";
/// Scripts take the trace's folder from these two, as those of latency-tracker do from the second.
inline constexpr char trace_output[] = "Traces will be output to {}";
inline constexpr char snapshot_output[] = "Default snapshot output set to {}";

/// LTTng's regression suite looks for the state in this line of `list`, and scripts for the folder in the
/// next.
inline constexpr char listed_session[] = "Recording session {}: {}";
inline constexpr char listed_output[] = "    Trace output: {}";

/// Without --mi, a script learns only from these where a snapshot or an archive is, and that events were
/// lost.
inline constexpr char snapshot_folder[] = "Snapshot written at: {}";
inline constexpr char archive_folder[] = "Trace chunk archive for session {} is now readable at {}";
inline constexpr char discarded_events[] = "Warning: {} events were discarded.";

/// LTTng's regression suite compares these whole.
inline constexpr char trigger_added[] = "Added trigger `{}`.";
inline constexpr char trigger_removed[] = "Removed trigger `{}`.";

}  // namespace furrow::cli::parsed
