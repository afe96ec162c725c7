#pragma once

#include <sys/stat.h>

#include <optional>
#include <vector>

#include "os/file.hpp"

namespace furrow::os {

/// An open folder. Names are single components, and none is followed if it is a symbolic link: whoever else
/// can write to the folder cannot lead us out of it. Failures throw a SystemError that names the path.
class Directory {
public:
    Directory() = default;
    explicit Directory(const std::filesystem::path& path);

    /// Creates the folder and its parents if need be. Follows only links that root or the calling user has
    /// made.
    static Directory make(const std::filesystem::path& absolute_path);

    int descriptor() const noexcept { return folder_.descriptor(); }
    const std::filesystem::path& path() const noexcept { return folder_.path(); }

    /// False once it has been deleted.
    bool exists() const { return folder_.status().st_nlink > 0; }

    Directory subdirectory(const std::string& name) const;
    /// Also if it exists. `name` may have several components.
    Directory make_subdirectory(const std::filesystem::path& name, mode_t mode) const;

    /// Only a regular file.
    File open(const std::string& name, int flags, mode_t mode = 0660) const;
    /// An empty File if there is none.
    File open_if_present(const std::string& name, int flags) const;
    /// Readers see the old content or the new, whole. `mode` is exact. Returns the new file.
    File replace(const std::string& name, std::string_view content, mode_t mode) const;

    /// Returns false if there is something of that name already.
    bool move(const std::string& name, const Directory& to, const std::string& new_name) const;

    /// Waits for the folder's exclusive lock, which lasts as long as the File. It takes permission to read.
    File lock() const;
    /// Gives a closed file where lock() would wait.
    File try_lock() const;

    std::optional<struct stat> status(const std::string& name) const;
    /// Sorted.
    std::vector<std::string> names() const;
    /// With all that it holds. What is absent already is no failure.
    void remove(const std::string& name) const;

private:
    explicit Directory(File folder) noexcept : folder_(std::move(folder)) {}
    Directory make_inside(const std::filesystem::path& path, int& links_left) const;
    File open_any(const std::string& name, int flags, mode_t mode) const;

    File folder_;
};

}  // namespace furrow::os
