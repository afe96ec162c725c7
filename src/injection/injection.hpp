#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>

#include "os/directory.hpp"
#include "patching/selection.hpp"

// Puts hooks and helpers into running processes. This header is all that the rest of Furrow sees of it, and
// is the same where the machine or the build has no support.
namespace furrow::injection {

/// Throws a UsageError that names the option if there is no support.
void require_support(std::string_view option);

/// Lasts as long as a recording.
class Injection {
public:
    virtual ~Injection() = default;
    /// Returns warnings.
    virtual std::vector<std::string> finish() = 0;
};

/// Patches, on a thread of its own, the programs that have libfurrow-hooks.so and the session's folder in
/// FURROW_HOOKS. They stay patched. A channel, if there is one, gets the calls that the least duration has
/// held back and that never end.
std::unique_ptr<Injection> serve_programs(const os::Directory& session, const patching::Selection& selection,
                                          std::optional<uint32_t> channel_for_running_calls);

struct AttachmentRequest {
    pid_t process;
    patching::Selection selection;
    std::filesystem::path hooks_library;
    std::vector<std::filesystem::path> helpers;
    /// As in RecordingRequest.
    uint64_t memory_sampling;
    /// As FURROW_SESSION has them.
    std::string sessions;
    /// Whether the recording is of use even if no pattern matches.
    bool records_more;
    /// As for serve_programs().
    std::optional<uint32_t> channel_for_running_calls;
};

/// Has a running process record into the session. Its collector must be running, also during finish(), which
/// restores the process. Throws an Error, and then leaves the process as it was.
std::unique_ptr<Injection> attach(const os::Directory& session, const AttachmentRequest& request);

struct ListingRequest {
    /// Files, or else a process with all that it has loaded.
    std::vector<std::filesystem::path> files;
    pid_t process = 0;
    bool has_functions = true;
    /// Only what cannot be traced.
    bool only_skipped = false;
};

struct Listed {
    std::string file;
    bool is_probe;
    std::string name;
    /// Of a probe's arguments.
    std::vector<std::string> types;
    /// Why it cannot be traced; empty if it can.
    std::string obstacle;
};

/// By file and name, with a file's probes first. Throws an Error if a file cannot be read.
std::vector<Listed> list_traceable(const ListingRequest& request);

}  // namespace furrow::injection
