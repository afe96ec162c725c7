#pragma once

#include "os/directory.hpp"
#include "os/error.hpp"
#include "shm/layout.hpp"

// Tells the files and programs of other layout versions from damaged ones.
namespace furrow::session {

class VersionError : public Error {
public:
    using Error::Error;
};

/// Throws a VersionError if the file starts with the magic number of `own`, but with another version.
void require_version(const os::File& file, shm::FileHeader own);
/// Checks the file `name` likewise, unless it is missing. The defaults check the folder of a session.
void require_version(const os::Directory& folder, const std::string& name = "status",
                     shm::FileHeader own = {shm::Magic::status});
bool is_of_other_version(const os::Directory& session);

/// A warning for each `.foreign` file among `names`, which lists a session's buffers folder.
std::vector<std::string> foreign_programs(const std::vector<std::string>& names);

}  // namespace furrow::session
