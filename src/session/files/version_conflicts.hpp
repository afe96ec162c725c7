#pragma once

#include <optional>

#include "os/directory.hpp"

// Finds the files, programs and libraries of other layout versions.
namespace furrow::session {

/// A warning for the doorbell and each session or recording that these tools cannot read, and for each
/// program that could not join one of the others. It changes nothing. survey_programs() warns of those that
/// run now.
std::vector<std::string> version_conflicts(const os::Directory& run_directory);

struct LibraryVersion {
    std::string release;
    uint32_t layout = 0;
};

/// Reads the file without running it. Nothing if it is no libfurrow.so; throws if it cannot be read.
std::optional<LibraryVersion> version_of_library(const std::filesystem::path& library);

}  // namespace furrow::session
