#pragma once

#include <filesystem>
#include <optional>
#include <vector>

// What killed recordings and ended jobs leave in the memory of /dev/shm.
namespace furrow::control {

/// The folders of the caller's runs of `furrow record` that were killed.
std::vector<std::filesystem::path> killed_recordings();

/// Writes a killed recording's remaining events to its trace and frees the buffers, unless a program still
/// uses them. If the trace is gone or unwritable, frees them only if they are `saved_elsewhere`. Returns the
/// trace's folder if it was completed.
std::optional<std::filesystem::path> end_killed_recording(const std::filesystem::path& recording,
                                                          bool saved_elsewhere);

/// Removes the user's run directories for values of FURROW_HOME, if they were empty and unused for a day.
void remove_idle_run_directories() noexcept;

}  // namespace furrow::control
