#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "symbols/symbol_table.hpp"

struct Elf;

namespace furrow::symbols {

/// An executable, a library or a separate debug file. It holds no descriptor.
class ElfFile {
public:
    struct DebugLink {
        std::string name;
        uint32_t checksum;
    };

    /// Null unless `path` is a regular file, readable and in ELF.
    static std::shared_ptr<ElfFile> open(const std::filesystem::path& path);

    ElfFile(Elf* handle, std::filesystem::path path);
    ElfFile(const ElfFile&) = delete;
    ~ElfFile();

    Elf* handle() const { return handle_; }
    const std::filesystem::path& path() const { return path_; }
    /// As in Module.
    const std::string& build_id() const { return build_id_; }
    std::optional<DebugLink> debug_link() const;
    /// What a debug link to this file would hold.
    uint32_t checksum() const;

    bool is_position_independent() const;
    /// The addresses, as linked, of the first byte that is mapped and of the one after the last.
    uint64_t first_address() const { return first_address_; }
    uint64_t end_address() const { return end_address_; }

    bool has_debug_info() const { return has_section(".debug_info") || has_section(".zdebug_info"); }
    /// If not, it has at most the symbols that it exports.
    bool has_all_symbols() const { return has_section(".symtab"); }
    /// The table must not outlive the file.
    SymbolTable read_symbols() const;

private:
    bool has_section(std::string_view name) const;

    Elf* handle_;
    std::filesystem::path path_;
    std::string build_id_;
    uint64_t first_address_ = 0;
    uint64_t end_address_ = 0;
};

}  // namespace furrow::symbols
