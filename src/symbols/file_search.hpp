#pragma once

#include <deque>
#include <functional>
#include <set>

#include "symbols/elf_file.hpp"
#include "symbols/folder_index.hpp"
#include "symbols/frame.hpp"

namespace furrow::symbols {

struct SearchOptions {
    /// ELF files, listings of nm, and folders with binaries or debug files at any depth.
    std::vector<std::filesystem::path> symbols = {};
    /// A copy of the traced machine's root folder.
    std::filesystem::path sysroot = {};
    /// Patterns for the names of more functions that allocate for their callers.
    std::vector<std::string> allocators = {};
};

/// Finds the files that describe a module, on this machine's disks alone.
class FileSearch {
public:
    using Path = std::filesystem::path;

    struct Found {
        // Null if there is none. The files last as long as the search.
        const ElfFile* binary = nullptr;
        /// These two may be separate debug files.
        const ElfFile* with_symbols = nullptr;
        const ElfFile* with_debug_info = nullptr;
        /// Why a file that has the module's path or name is not used; empty if there is no such file.
        std::string refusal = {};
        /// Why the files that are used may be of another build; empty if nothing suggests that.
        std::string doubt = {};

        void take(const ElfFile& file);
    };

    /// Throws an Error if something in `options` cannot be used.
    explicit FileSearch(const SearchOptions& options);

    Found find(const Module& module);
    /// For an address that the trace does not explain: a given executable that is linked to cover it.
    const ElfFile* find_by_address(uint64_t address);
    /// The file of ElfFile::shared_link(); null if it is not found.
    const ElfFile* find_shared(const ElfFile& debug_file, const ElfFile::SharedLink& link);
    /// Offers .dwp and .dwo files to `has_unit` until that returns true, and returns whether it did.
    /// `written` is where the compiler has put the unit.
    bool find_split(const Found& files, const Path& written,
                    const std::function<bool(const ElfFile&)>& has_unit);

    const std::vector<SymbolTable>& listings() const { return listings_; }
    /// The given ELF files that nothing has matched.
    std::vector<Path> unused_files() const;

private:
    using Paths = std::vector<Path>;

    const ElfFile* open(const Path& path);
    /// Made when it is first needed, since the folders may be large.
    const FolderIndex& index();
    void find_binary(const Module& module, Found& found);
    void find_debug_file(const Module& module, Found& found);
    Paths places_of_binary(const Module& module);
    Paths places_by_build_id(const std::string& build_id);
    Paths places_by_link(const Module& module, const std::string& link, const ElfFile* binary);

    Path sysroot_;
    Paths folders_;
    std::optional<FolderIndex> index_;
    /// The given folders, then the system's.
    Paths debug_folders_;
    /// Null where there is no ELF file.
    std::map<Path, std::shared_ptr<ElfFile>> opened_;
    std::vector<const ElfFile*> given_files_;
    std::set<const ElfFile*> used_files_;
    std::deque<std::string> listing_texts_;
    std::vector<SymbolTable> listings_;
};

}  // namespace furrow::symbols
