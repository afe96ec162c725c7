#pragma once

#include <filesystem>
#include <optional>
#include <vector>

// What killed recordings and ended jobs leave in the memory of /dev/shm.
namespace furrow::control {

/// The folders of the caller's runs of `furrow record` that were killed.
std::vector<std::filesystem::path> killed_recordings();

/// Writes the rest of its events to its own trace and frees the buffers, unless a program still writes to
/// them. If that trace is gone or cannot be written, it frees them only if they are `saved_elsewhere`.
/// Returns the trace's folder if it was completed.
std::optional<std::filesystem::path> end_killed_recording(const std::filesystem::path& recording,
                                                          bool saved_elsewhere);

/// Those of the caller's for other values of FURROW_HOME that have been empty and unused for a day.
void remove_idle_run_directories() noexcept;

}  // namespace furrow::control
