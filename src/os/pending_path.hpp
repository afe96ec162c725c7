#pragma once

#include <filesystem>
#include <vector>

#include "os/file.hpp"

namespace furrow::os {

/// A file or folder that is made under a hidden name, and gets its own only once it is whole. It is removed
/// if that never happens, also when SIGINT, SIGTERM or SIGHUP ends the process. Only one may exist at a time.
class PendingPath {
public:
    /// `contents` are the relative paths that will be made inside it, each folder before what it holds.
    explicit PendingPath(std::filesystem::path target,
                         const std::vector<std::filesystem::path>& contents = {});
    PendingPath(const PendingPath&) = delete;
    ~PendingPath();

    const std::filesystem::path& path() const { return paths_.front(); }
    /// With the permissions of the file that it will replace, if there is one.
    File create_file() const;
    /// Makes the folders above it too.
    void create_folder() const;
    /// A file replaces a file, and a folder an empty folder. Throws a SystemError.
    void publish();

private:
    std::filesystem::path target_;
    /// The hidden name, then the contents.
    std::vector<std::filesystem::path> paths_;
};

/// Throws an Error unless the name is free, or that of an empty folder.
void require_free_folder(const std::filesystem::path& path);

/// Whether the name is free or that of an ordinary file, as opposed to a device's or a pipe's.
bool is_replaceable(const std::filesystem::path& path);

}  // namespace furrow::os
