#pragma once

#include <bit>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>

#include "symbols/symbol_table.hpp"

struct Elf;
struct Elf_Scn;
struct stat;

namespace furrow::symbols {

/// An executable, a library or a separate debug file. It holds no descriptor.
class ElfFile {
public:
    struct DebugLink {
        std::string name;
        uint32_t checksum;
    };
    /// The file in which dwz has put the DWARF that several debug files have in common.
    struct SharedLink {
        std::filesystem::path path;
        std::string build_id;
    };

    /// Null unless `path` is a regular file, readable and in ELF.
    static std::shared_ptr<ElfFile> open(const std::filesystem::path& path);

    ElfFile(Elf* handle, std::filesystem::path path, const struct stat& status);
    ElfFile(const ElfFile&) = delete;
    ~ElfFile();

    Elf* handle() const { return handle_; }
    const std::filesystem::path& path() const { return path_; }
    /// As in Module.
    const std::string& build_id() const { return build_id_; }
    std::optional<DebugLink> debug_link() const;
    std::optional<SharedLink> shared_link() const;
    /// What a debug link to this file would hold.
    uint32_t checksum() const;
    /// When its content was last written, and when anything about it last changed, as Module::seen_at.
    int64_t written_at() const { return written_at_; }
    int64_t changed_at() const { return changed_at_; }

    std::endian byte_order() const;
    bool is_position_independent() const;
    /// The addresses, as linked, of the first byte that is mapped and of the one after the last.
    uint64_t first_address() const { return lowest_address_ / page_size * page_size; }
    uint64_t end_address() const { return end_address_; }
    /// As in Module.
    uint64_t size_in_memory() const { return end_address_ - lowest_address_; }

    /// By the index of the unwind tables; the address itself if there is none.
    uint64_t start_of_function(uint64_t address) const;

    /// As linked; 0 if there is no such section.
    uint64_t address_of_section(std::string_view name) const;

    bool has_debug_info() const { return has_section(".debug_info"); }
    /// If not, it has at most the symbols that it exports.
    bool has_all_symbols() const { return has_section(".symtab"); }
    /// Whether it is a .dwp file.
    bool is_package() const { return has_section(".debug_cu_index"); }
    /// Whether it is a binary that still has what a separate debug file lacks.
    bool has_own_symbols() const { return has_section(".dynsym") || has_section(".gnu_debugdata"); }

    // What the following return must not outlive the file. They throw an Error that names the file and the
    // section if that cannot be unpacked.

    /// The unpacked bytes of each section with that name.
    std::vector<std::string_view> sections(std::string_view name) const;
    /// Those of the first. Empty if there is none.
    std::string_view section(std::string_view name) const;
    /// The symbols that Fedora and others leave in a stripped binary, which they call MiniDebugInfo.
    std::vector<Symbol> read_packed_symbols() const;

    /// All others, and a symbol for each entry of the PLT that stands for a library's function.
    std::vector<Symbol> read_symbols() const;

private:
    static constexpr uint64_t page_size = 4096;

    bool has_section(std::string_view name) const { return sections_.contains(name); }
    void list_sections();
    std::string_view unpack(Elf_Scn* section, std::string_view name) const;

    Elf* handle_;
    std::filesystem::path path_;
    std::string build_id_;
    int64_t written_at_;
    int64_t changed_at_;
    uint64_t lowest_address_ = 0;
    uint64_t end_address_ = 0;
    /// A section that is named .zdebug_x is listed as .debug_x.
    std::multimap<std::string, Elf_Scn*, std::less<>> sections_;

    // What has been worked out so far.
    mutable std::optional<uint32_t> checksum_;
    mutable std::map<Elf_Scn*, std::string_view> contents_;
    mutable std::deque<std::string> unpacked_;
};

}  // namespace furrow::symbols
