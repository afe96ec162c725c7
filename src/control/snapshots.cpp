#include "control/snapshots.hpp"

#include <fmt/core.h>

#include "collector/sinks/relay_sink.hpp"
#include "collector/snapshot.hpp"
#include "control/leftovers.hpp"
#include "os/error.hpp"
#include "os/host.hpp"
#include "session/files/output_folder.hpp"
#include "session/files/session_folder.hpp"
#include "session/files/store.hpp"

namespace furrow::control {
namespace {

namespace fs = std::filesystem;

void search(const os::Directory& folder, int levels_left, std::vector<fs::path>& found) {
    if (folder.status("settings") && folder.status("buffers") && folder.status("control"))
        return found.push_back(folder.path());
    if (levels_left == 0) return;
    for (const std::string& name : folder.names()) {
        const auto about = folder.status(name);
        if (about && S_ISDIR(about->st_mode) &&
            faccessat(folder.descriptor(), name.c_str(), R_OK | X_OK, AT_EACCESS) == 0)
            search(folder.subdirectory(name), levels_left - 1, found);
    }
}

}  // namespace

Snapshot take_snapshot(const os::Directory& session, session::TraceSettings trace,
                       const session::SnapshotOutput& output, uint64_t number) {
    session::check_name(output.name, "a snapshot");
    std::string name = fmt::format("{}{}-{}", output.name, os::local_time("-%Y%m%d-%H%M%S"), number);
    const uint64_t max_bytes = output.max_bytes == 0 ? UINT64_MAX : output.max_bytes;
    if (relay::is_url(output.folder)) {
        collector::CheckpointFile checkpoint;
        collector::RelaySink sink(relay::Address::parse(output.folder), trace, 0, checkpoint, name);
        collector::Report report =
            collector::write_snapshot(session.path(), std::move(trace), sink, max_bytes);
        return {sink.location() + "/" + name, std::move(report)};
    }
    const os::Directory parent = os::Directory::make(output.folder);
    // Another session may have the same output.
    while (parent.status(name)) name += "+";
    const fs::path folder = parent.path() / name;
    return {folder, collector::write_snapshot(session.path(), std::move(trace), folder, max_bytes)};
}

void require_reachable(const session::TraceSettings& trace, const session::SnapshotOutput& output) {
    if (!relay::is_url(output.folder)) return;
    collector::CheckpointFile checkpoint;
    collector::RelaySink(relay::Address::parse(output.folder), trace, 0, checkpoint).open();
}

std::vector<fs::path> find_buffers(const std::optional<fs::path>& folder) {
    constexpr int deepest = 4;
    std::vector<fs::path> found;
    if (folder) {
        search(os::Directory(*folder), deepest, found);
        if (found.empty())
            throw Error(folder->string() +
                        " holds no buffers of a session; it should be the argument of --shm-path");
        return found;
    }
    found = killed_recordings();
    if (found.empty()) throw Error("no recording has left its buffers behind; name the folder of --shm-path");
    return found;
}

std::vector<Snapshot> recover(const std::vector<fs::path>& sessions, const fs::path& output) {
    session::OutputFolder claimed = session::OutputFolder::claim(output);
    const fs::path top = fs::canonical(claimed.path());
    std::vector<Snapshot> snapshots;
    for (const fs::path& session : sessions) {
        Snapshot& snapshot =
            snapshots.emplace_back(Snapshot{sessions.size() == 1 ? top : top / session.filename(), {}});
        try {
            const session::Settings settings = session::read_settings(os::Directory(session));
            snapshot.report = collector::write_snapshot(session, settings.trace, snapshot.folder);
        } catch (const Error& error) {
            snapshot.report.failures.insert(error.what());
        }
    }
    return snapshots;
}

}  // namespace furrow::control
