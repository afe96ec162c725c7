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

/// In a new folder of the output's, named after it, the time and `number`.
Snapshot take_snapshot(const os::Directory& session, session::TraceSettings trace,
                       const session::SnapshotOutput& output, uint64_t number);

/// Throws if the output is a relay that does not answer.
void require_reachable(const session::TraceSettings& trace, const session::SnapshotOutput& output);

/// The folders of sessions at or under `folder`. Without one, those of the user's recordings that were
/// killed. Throws if there are none.
std::vector<std::filesystem::path> find_buffers(const std::optional<std::filesystem::path>& folder);

/// Writes what the sessions' buffers hold to `output`, which must hold no trace; each of several to a folder
/// of its own there.
std::vector<Snapshot> recover(const std::vector<std::filesystem::path>& sessions,
                              const std::filesystem::path& output);

}  // namespace furrow::control
