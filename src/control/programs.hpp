#pragma once

#include "collector/drain/catalog.hpp"
#include "control/agents.hpp"
#include "os/directory.hpp"

// How the tools reach the programs that are running.
namespace furrow::control {

/// Tells programs to look at the run directory's sessions again.
void ring_doorbells(const os::Directory& run_directory);

/// Rings, and waits until the programs have applied the sessions. Returns warnings for those that have not.
std::vector<std::string> ring_and_wait(const os::Directory& run_directory);
/// Waits like ring_and_wait(), after another process has rung.
std::vector<std::string> wait_for_programs(const os::Directory& run_directory);

struct LoggingProgram {
    pid_t process;
    std::string command;
    /// Python's programs do not tell them.
    std::vector<std::string> loggers = {};
};

struct Survey {
    /// One catalog per program, sorted by process id. Each has its process() set.
    std::vector<collector::Catalog> programs;
    /// Of the Java agents that are connected.
    std::vector<LoggerList> loggers;
    std::vector<std::string> warnings;

    std::vector<LoggingProgram> logging_programs(session::Domain domain) const;
};

/// Asks the programs that the calling user's sessions would trace which events they have.
Survey survey_programs();
/// The same, with the loggers of a domain.
Survey survey_programs(session::Domain domain);

}  // namespace furrow::control
