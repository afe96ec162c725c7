#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "collector/report.hpp"
#include "ctf/trace_class.hpp"
#include "patching/selection.hpp"
#include "record/helpers.hpp"
#include "session/model/definition.hpp"

namespace furrow::record {

struct RecordingRequest {
    /// One of the two.
    std::vector<std::string> command;
    pid_t process = 0;
    /// Nanoseconds.
    std::optional<uint64_t> duration;
    patching::Selection hooks;
    std::optional<std::filesystem::path> output;
    /// record() sets the channel's sizes. If it overwrites, events are written only at a match or the end.
    session::Channel channel;
    /// A power of two.
    std::optional<uint64_t> buffer_size;
    std::vector<Helper> helpers;
    /// With a channel that overwrites, the buffers are also written whenever an event matches one of these.
    std::vector<session::Rule> triggers;
    /// As in session::Definition.
    uint32_t profile_rate = 0;
    /// The mean number of bytes between two recorded allocations; 0 to record them all.
    uint64_t memory_sampling = 0;
    bool use_counter = true;
    ctf::Format format = ctf::Format::ctf_1_8;
    /// Prints a message to the user during the recording.
    std::function<void(std::string_view)> say;
};

struct Recording {
    /// The command's status, as from waitpid(). 0 if the end of the duration has ended it.
    int wait_status = 0;
    /// Ctrl-C has reached this process too.
    bool has_got_sigint = false;
    std::filesystem::path output;
    std::filesystem::path run_directory;
    /// Whether programs that use Furrow were still running at the end.
    bool left_programs = false;
    std::optional<uint64_t> trigger_matches = {};
    /// About the helpers and the triggers.
    std::vector<std::string> warnings = {};
    session::Definition definition;
    collector::Report report;
};

// These record in a session of their own, with this thread as the collector. They throw only before the
// command has started or the process has joined, and then leave nothing behind.
Recording record_command(const RecordingRequest& request);
Recording record_process(const RecordingRequest& request);

/// Returns in a child, and has this process wait for that and end as it does. The child gets this one's
/// signals, and SIGTERM if this one is killed, so that it can always restore a process. Only for a process
/// with one thread.
void continue_in_guarded_child();

}  // namespace furrow::record
