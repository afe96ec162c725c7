#pragma once

#include <set>

#include "patching/code_image.hpp"
#include "symbols/file_search.hpp"

namespace furrow::patching {

/// An executable or a library, with the symbols of its separate debug file if that is installed.
class ObjectFile {
public:
    /// `path` is its name in the process, and `place` where this process finds it. Throws an Error unless it
    /// is an ELF file that can be loaded.
    ObjectFile(std::string path, const std::filesystem::path& place);
    ObjectFile(const ObjectFile&) = delete;

    const std::string& path() const { return path_; }
    const symbols::ElfFile& elf() const { return *elf_; }
    /// Empty if it has none.
    std::string_view soname() const { return soname_; }
    /// Why none of its code may be changed; empty if it may.
    std::string_view obstacle() const { return obstacle_; }

    /// By address. Aliases are all there.
    std::span<const symbols::Symbol> functions() const { return functions_; }
    /// Of a function or a variable; 0 if there is none, or several.
    uint64_t address_of(std::string_view symbol) const;
    /// The functions that it offers to others under that name, in any version.
    std::vector<uint64_t> exports_named(std::string_view name) const;
    /// Whether the function only tells the loader which variant suits the processor.
    bool is_resolver(uint64_t address) const { return resolvers_.contains(address); }

    /// Read at the first call.
    const CodeImage& image();

    const symbols::FileSearch::Found& debug_files() const { return found_; }
    symbols::FileSearch& search() { return search_; }

private:
    void read_dynamic_entries();
    void read_exports();

    std::string path_;
    std::shared_ptr<symbols::ElfFile> elf_;
    symbols::FileSearch search_{{}};
    symbols::FileSearch::Found found_;
    std::string_view soname_;
    std::string_view obstacle_;
    std::vector<symbols::Symbol> functions_;
    std::vector<symbols::Symbol> variables_;
    std::multimap<std::string_view, uint64_t> exports_;
    std::set<uint64_t> resolvers_;
    std::optional<CodeImage> image_;
};

}  // namespace furrow::patching
