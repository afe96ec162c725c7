#pragma once

#include "collector/drain/catalog.hpp"
#include "os/directory.hpp"

// How the tools reach the programs that are running.
namespace furrow::control {

/// Tells programs to look at the run directory's sessions again.
void ring_doorbells(const os::Directory& run_directory);

/// Rings, and waits until the programs have applied the sessions. Returns warnings for those that have not.
std::vector<std::string> ring_and_wait(const os::Directory& run_directory);
/// Waits like ring_and_wait(), after another process has rung.
std::vector<std::string> wait_for_programs(const os::Directory& run_directory);

struct Survey {
    /// One catalog per program, sorted by process id. Each has its process() set.
    std::vector<collector::Catalog> programs;
    std::vector<std::string> warnings;
};

/// Asks the programs that the calling user's sessions would trace which events they have.
Survey survey_programs();

}  // namespace furrow::control
