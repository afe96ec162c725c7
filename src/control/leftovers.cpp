#include "control/leftovers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "collector/collector.hpp"
#include "ctf/metadata/metadata.hpp"
#include "os/range_lock.hpp"
#include "session/files/run_directory.hpp"
#include "session/files/session_folder.hpp"
#include "session/files/versions.hpp"
#include "shm/buffer_files.hpp"
#include "shm/run_directory.hpp"

namespace furrow::control {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view registry_suffix = ".registry";

bool has_programs(const os::Directory& recording) {
    const os::Directory buffers = recording.subdirectory("buffers");
    return std::ranges::any_of(buffers.names(), [&](const std::string& name) {
        return name.ends_with(registry_suffix) &&
               shm::has_programs(buffers.open(name, O_RDONLY).descriptor());
    });
}

/// Whether the output still belongs to this recording. The user may have recorded another trace there.
bool is_its_trace(const session::Settings& settings) {
    const collector::TraceOwner owner{fmt::format("uid-{}-0", geteuid()), geteuid()};
    const fs::path metadata = fs::path(settings.output) / owner.folder() / "metadata";
    if (std::error_code error; !fs::is_regular_file(metadata, error))
        return fs::is_directory(settings.output, error);
    const std::optional<ctf::TraceClass> trace = ctf::parse_metadata(os::read_file(metadata)).trace;
    return trace && trace->uuid == collector::uuid_of_trace(settings.trace, owner);
}

bool complete(const fs::path& recording, const session::Settings& settings) {
    // A full disk would turn events that can still be saved into lost ones.
    uintmax_t held = 0;
    for (const fs::directory_entry& file : fs::directory_iterator(recording / "buffers")) {
        struct stat about {};
        if (lstat(file.path().c_str(), &about) == 0) held += static_cast<uintmax_t>(about.st_blocks) * 512;
    }
    if (std::error_code error; fs::space(settings.output, error).available < held) return false;
    collector::Collector collector(recording, settings.trace, settings.output);
    collector.finish();
    return collector.report().failures.empty();
}

bool is_idle(const os::Directory& run_directory) {
    constexpr time_t day = 86400;
    for (const std::string& name : run_directory.names()) {
        const auto about = run_directory.status(name);
        if (!about || about->st_mtime + day > std::time(nullptr)) return false;
        if (S_ISDIR(about->st_mode)
                ? !run_directory.subdirectory(name).names().empty()
                : !os::find_lock(run_directory.open(name, O_RDONLY).descriptor(), 0, 0).is_free)
            return false;
    }
    const os::File supervisor = run_directory.open_if_present("supervisor", O_RDONLY);
    return run_directory.status(".")->st_mtime + day <= std::time(nullptr) &&
           (!supervisor || !supervisor.is_locked());
}

}  // namespace

std::vector<fs::path> killed_recordings() {
    constexpr time_t longest_creation = 60;
    std::vector<fs::path> found;
    const os::Directory run = session::open_run_directory();
    if (!run.status("recordings")) return found;
    const os::Directory recordings = run.subdirectory("recordings");
    for (const std::string& name : recordings.names()) {
        try {
            const os::Directory recording = recordings.subdirectory(name);
            if (!recording.try_lock()) continue;
            // The collector creates its checkpoint file before the recorded command starts.
            if (recording.status("progress/ledger") || session::is_of_other_version(recording)) {
                found.push_back(recording.path());
            } else if (recording.status(".")->st_mtime + longest_creation < std::time(nullptr)) {
                recordings.remove(name);
            }
        } catch (const SystemError&) {
            // The recording has ended just now.
        }
    }
    return found;
}

std::optional<fs::path> end_killed_recording(const fs::path& recording, bool saved_elsewhere) {
    std::optional<fs::path> trace;
    const os::Directory folder(recording);
    const os::File lock = folder.try_lock();
    if (!lock || session::is_of_other_version(folder) || has_programs(folder)) return trace;
    const session::Settings settings = session::read_settings(folder);
    if (is_its_trace(settings) && complete(recording, settings)) trace = settings.output;
    if (trace || saved_elsewhere)
        session::remove_passing_session(os::Directory(recording.parent_path()), recording.filename());
    return trace;
}

void remove_idle_run_directories() noexcept {
    if (shm::setting("FURROW_RUNDIR") != nullptr) return;
    shm::RunPath plain;
    shm::default_run_directory(geteuid(), {}, plain);
    const fs::path path = plain.text;
    const std::string prefix = path.filename().string() + "-";
    try {
        const os::Directory parent(path.parent_path());
        for (const std::string& name : parent.names()) {
            const auto about = name.starts_with(prefix) ? parent.status(name) : std::nullopt;
            if (about && name.size() == prefix.size() + 16 && shm::is_only_writable_by(geteuid(), *about) &&
                is_idle(parent.subdirectory(name)))
                parent.remove(name);
        }
    } catch (const std::exception&) {
        // Another command is removing the same folders.
    }
}

}  // namespace furrow::control
