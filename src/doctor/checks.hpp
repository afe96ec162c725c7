#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// What `furrow doctor` finds out. No check changes a session or runs a user's program.
namespace furrow::doctor {

struct Check {
    /// With a warning, events are slower or some may be missing. With a problem, none is recorded.
    enum Verdict { ok, warning, problem };

    std::string topic;
    Verdict verdict;
    std::string finding;
    std::string advice = {};
};

using Checks = std::vector<Check>;

/// The run directory, space, restartable sequences and the clock. Returns whether sessions can exist.
bool check_machine(Checks& checks);
void check_sessions(Checks& checks);
void check_triggers(Checks& checks);
/// Only if it is empty.
void check_latest_recording(Checks& checks);

/// Whether sessions can reach that process; without one, all that have loaded a tracer.
void check_processes(Checks& checks, std::optional<pid_t> only);

/// This installation's own libraries.
void check_installation(Checks& checks);
/// Which tracer it would load, here and under `furrow record`. Throws if there is no such program.
void check_program(Checks& checks, const std::string& name);

/// Empty if these tools can record the programs that load this libfurrow.so; else why not.
std::string describe_other_layout(const std::filesystem::path& library);

/// The files of the tracers among those that a process loads.
struct Tracers {
    std::filesystem::path furrow = {};
    /// The real one, and not Furrow's stand-in.
    std::filesystem::path lttng = {};

    void note(const std::filesystem::path& library);
};

}  // namespace furrow::doctor
