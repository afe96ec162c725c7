#pragma once

#include "collector/drain/catalog.hpp"
#include "os/directory.hpp"

// How the tools reach the programs that are running.
namespace furrow::control {

/// Tells programs to look at the run directory's sessions again.
void ring_doorbells(const os::Directory& run_directory);

/// The same, and waits until they have. Returns a warning for each that does not answer.
std::vector<std::string> ring_and_wait(const os::Directory& run_directory);
/// The same for a ring that another process has made.
std::vector<std::string> wait_for_programs(const os::Directory& run_directory);

struct Survey {
    /// Each has its process(). In the order of their ids.
    std::vector<collector::Catalog> programs;
    std::vector<std::string> warnings;
};

/// Asks the programs that the calling user's sessions would trace which events they have.
Survey survey_programs();

}  // namespace furrow::control
