#pragma once

#include <filesystem>

// The recording that the reading commands take when they are given none.
namespace furrow::session {

/// Throws an Error if there has been none, or it is gone.
std::filesystem::path latest_recording();

/// Does nothing if the home folder cannot be written.
void remember_latest(const std::filesystem::path& trace);

}  // namespace furrow::session
