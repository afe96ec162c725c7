#include "symbols/folder_index.hpp"

#include <algorithm>

#include "symbols/elf_file.hpp"

namespace furrow::symbols {

namespace fs = std::filesystem;

FolderIndex::FolderIndex(const Paths& folders) {
    for (const fs::path& folder : folders) add_folder(folder);
}

FolderIndex::Paths FolderIndex::look_up(const Index& index, std::string_view key) {
    const auto found = index.find(key);
    return found == index.end() ? Paths() : found->second;
}

void FolderIndex::add_folder(const fs::path& folder) {
    // A folder that cannot be read is passed over, and the report then says which binaries are missing.
    std::error_code error;
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
        entries.push_back(*entry);
    std::sort(entries.begin(), entries.end());
    for (const fs::directory_entry& entry : entries) {
        if (entry.is_regular_file(error)) add_file(entry.path());
    }
    for (const fs::directory_entry& entry : entries) {
        if (entry.is_directory(error) && !entry.is_symlink(error)) add_folder(entry.path());
    }
}

void FolderIndex::add_file(const fs::path& path) {
    const std::shared_ptr<ElfFile> file = ElfFile::open(path);
    if (!file) return;
    by_name_[path.filename()].push_back(path);
    if (!file->build_id().empty()) by_build_id_[file->build_id()].push_back(path);
    if (file->is_package()) packages_.push_back(path);
}

}  // namespace furrow::symbols
