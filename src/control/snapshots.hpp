#pragma once

#include "collector/report.hpp"
#include "os/directory.hpp"
#include "session/model/settings.hpp"

// Traces made from what buffers hold.
namespace furrow::control {

struct Snapshot {
    std::filesystem::path folder;
    collector::Report report;
};

/// Writes a snapshot to a new folder in the output, named after the output, the time and `number`.
Snapshot take_snapshot(const os::Directory& session, session::TraceSettings trace,
                       const session::SnapshotOutput& output, uint64_t number);

/// Throws if the output is a relay that does not answer.
void require_reachable(const session::TraceSettings& trace, const session::SnapshotOutput& output);

/// The folders of sessions at or under `folder`. Without one, those of the user's recordings that were
/// killed. Throws if there are none.
std::vector<std::filesystem::path> find_buffers(const std::optional<std::filesystem::path>& folder);

/// Writes what the sessions' buffers hold to `output`, which must hold no trace. If there are several
/// sessions, each gets a subfolder.
std::vector<Snapshot> recover(const std::vector<std::filesystem::path>& sessions,
                              const std::filesystem::path& output);

}  // namespace furrow::control
