#pragma once

#include "os/directory.hpp"

namespace furrow::session {

/// The calling user's, created if need be. Throws if somebody else could have written to it.
os::Directory open_run_directory();

/// Like Directory::make_subdirectory(), but with exactly this mode, whatever the umask.
os::Directory make_folder(const os::Directory& parent, const std::string& name, mode_t mode);

}  // namespace furrow::session
