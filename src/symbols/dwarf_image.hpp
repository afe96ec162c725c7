#pragma once

#include <elfutils/libdw.h>

#include <span>

#include "symbols/elf_file.hpp"

namespace furrow::symbols {

/// Presents sections to libdw as one file in memory. libdw thus needs to know nothing of how they were
/// compressed or packaged.
class DwarfImage {
public:
    struct Section {
        std::string_view name;
        /// They must outlive the image.
        std::string_view bytes;
    };

    /// The image has the word size and the byte order of `model`.
    DwarfImage(const ElfFile& model, std::span<const Section> sections);
    DwarfImage(const DwarfImage&) = delete;

    /// The sections of `file` that describe functions and lines. Throws as ElfFile::section() does.
    static std::unique_ptr<DwarfImage> of(const ElfFile& file);

    /// Null if the sections hold no DWARF, which libdw's functions take as a failure.
    Dwarf* get() const { return dwarf_.get(); }

private:
    size_t add_section(size_t name_offset, uint32_t type, std::string_view bytes);

    std::string names_;
    std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
    std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, dwarf_end};
};

/// The root entries of all units.
std::vector<Dwarf_Die> units_of(Dwarf* dwarf);

}  // namespace furrow::symbols
