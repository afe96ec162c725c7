#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace furrow::symbols {

/// The ELF files at any depth below some folders. Links to folders are not followed there, as they may lead
/// in a circle or to the whole disk. Each list has the files of the first folder first.
class FolderIndex {
public:
    using Paths = std::vector<std::filesystem::path>;

    explicit FolderIndex(const Paths& folders);

    Paths with_name(std::string_view name) const { return look_up(by_name_, name); }
    Paths with_build_id(std::string_view build_id) const { return look_up(by_build_id_, build_id); }
    /// The .dwp files.
    const Paths& packages() const { return packages_; }

private:
    using Index = std::map<std::string, Paths, std::less<>>;

    static Paths look_up(const Index& index, std::string_view key);
    void add_folder(const std::filesystem::path& folder);
    void add_file(const std::filesystem::path& path);

    Index by_name_;
    Index by_build_id_;
    Paths packages_;
};

}  // namespace furrow::symbols
