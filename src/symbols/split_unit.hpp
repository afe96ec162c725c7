#pragma once

#include "symbols/dwarf_image.hpp"

namespace furrow::symbols {

/// With -gsplit-dwarf a binary has only a skeleton of each unit, with its lines and its addresses. The
/// functions are in a .dwo file, or in a .dwp file that packages many of those.
struct SplitUnit {
    std::unique_ptr<DwarfImage> image;
    /// Its ranges are relative to the skeleton's lowest address, and its numbers of files are the skeleton's.
    Dwarf_Die root;
};

/// The name that the compiler gave to the unit's .dwo file. Null unless `unit` is a skeleton.
const char* split_file_name(Dwarf_Die unit);

/// The rest of `skeleton`, which is a unit of `binary`, if `file` has it. The result must not outlive the
/// files. Throws as ElfFile::section() does.
std::optional<SplitUnit> read_split_unit(const ElfFile& binary, Dwarf_Die skeleton, const ElfFile& file);

}  // namespace furrow::symbols
