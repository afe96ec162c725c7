#include "symbols/split_unit.hpp"

#include <dwarf.h>

#include "symbols/package_index.hpp"

namespace furrow::symbols {
namespace {

uint64_t id_of(const Dwarf_Die& unit) {
    uint64_t id = 0;
    dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
    return id;
}

/// Zero if the unit lacks the attribute.
uint64_t offset_of(Dwarf_Die unit, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    return dwarf_formudata(dwarf_attr(&unit, name, &attribute), &offset) == 0 ? offset : 0;
}

std::string_view part_of(std::string_view section, PackagedUnit::Share share) {
    return section.substr(std::min<uint64_t>(share.offset, section.size()), share.size);
}

}  // namespace

const char* split_file_name(Dwarf_Die unit) {
    Dwarf_Attribute attribute;
    const unsigned name = dwarf_hasattr(&unit, DW_AT_dwo_name) != 0 ? DW_AT_dwo_name : DW_AT_GNU_dwo_name;
    return dwarf_formstring(dwarf_attr(&unit, name, &attribute));
}

std::optional<SplitUnit> read_split_unit(const ElfFile& binary, Dwarf_Die skeleton, const ElfFile& file) {
    constexpr PackagedUnit::Share all{0, UINT64_MAX};
    const std::string_view index = file.section(".debug_cu_index");
    const std::optional<PackagedUnit> shares =
        index.empty() ? PackagedUnit{all, all, all, all}
                      : find_in_package(index, file.byte_order(), id_of(skeleton));
    if (!shares) return std::nullopt;
    // Each of the binary's sections is cut to start with the unit's share, from which the unit counts.
    const uint64_t addresses =
        std::max(offset_of(skeleton, DW_AT_addr_base), offset_of(skeleton, DW_AT_GNU_addr_base));
    const uint64_t ranges = offset_of(skeleton, DW_AT_GNU_ranges_base);
    // With -fdebug-types-section, a .dwo file has a section of this name for each type as well.
    for (const std::string_view info : file.sections(".debug_info.dwo")) {
        const DwarfImage::Section sections[] = {
            {".debug_info", part_of(info, shares->info)},
            {".debug_abbrev", part_of(file.section(".debug_abbrev.dwo"), shares->abbreviations)},
            {".debug_str", file.section(".debug_str.dwo")},
            {".debug_str_offsets", part_of(file.section(".debug_str_offsets.dwo"), shares->string_offsets)},
            {".debug_rnglists", part_of(file.section(".debug_rnglists.dwo"), shares->range_lists)},
            {".debug_addr", part_of(binary.section(".debug_addr"), {addresses, UINT64_MAX})},
            {".debug_ranges", part_of(binary.section(".debug_ranges"), {ranges, UINT64_MAX})}};
        auto image = std::make_unique<DwarfImage>(file, sections);
        for (const Dwarf_Die& root : units_of(image->get())) {
            if (id_of(root) == id_of(skeleton)) return SplitUnit{std::move(image), root};
        }
    }
    return std::nullopt;
}

}  // namespace furrow::symbols
