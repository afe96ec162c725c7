#pragma once

#include <deque>
#include <set>

#include "symbols/elf_file.hpp"
#include "symbols/frame.hpp"

namespace furrow::symbols {

struct SearchOptions {
    /// ELF files, listings of nm, and folders with binaries or debug files.
    std::vector<std::filesystem::path> symbols = {};
    /// A copy of the traced machine's root folder.
    std::filesystem::path sysroot = {};
    /// Patterns for the names of more functions that allocate for their callers.
    std::vector<std::string> allocators = {};
};

/// Finds the files that describe a module, on this machine's disks alone.
class FileSearch {
public:
    struct Found {
        /// Null if there is none. Each may be a separate debug file.
        std::shared_ptr<ElfFile> with_symbols = {};
        std::shared_ptr<ElfFile> with_debug_info = {};
        /// A file that has the module's path or name, but another build id.
        std::shared_ptr<ElfFile> stale = {};
    };

    /// Throws an Error if something in `options` cannot be used.
    explicit FileSearch(const SearchOptions& options);

    Found find(const Module& module);
    /// For an address that the trace does not explain: a given executable that is linked to cover it.
    std::shared_ptr<ElfFile> find_by_address(uint64_t address);
    const std::vector<SymbolTable>& listings() const { return listings_; }
    /// The given ELF files that nothing has matched.
    std::vector<std::filesystem::path> unused_files() const;

private:
    std::vector<std::filesystem::path> places_of_binary(const Module& module) const;
    std::vector<std::filesystem::path> places_by_build_id(const std::string& build_id) const;
    std::vector<std::filesystem::path> places_by_link(const Module& module, const std::string& link,
                                                      const ElfFile* binary) const;

    std::filesystem::path sysroot_;
    std::vector<std::filesystem::path> folders_;
    /// The given folders, then the system's.
    std::vector<std::filesystem::path> debug_folders_;
    std::vector<std::shared_ptr<ElfFile>> files_;
    std::set<const ElfFile*> used_files_;
    std::deque<std::string> listing_texts_;
    std::vector<SymbolTable> listings_;
};

}  // namespace furrow::symbols
