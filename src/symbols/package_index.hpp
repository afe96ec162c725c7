#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace furrow::symbols {

/// Where one unit's shares of the sections of a .dwp file lie. The file has not been checked to hold them.
struct PackagedUnit {
    struct Share {
        uint64_t offset = 0;
        uint64_t size = 0;
    };

    Share info;
    Share abbreviations;
    Share string_offsets;
    Share range_lists;
};

/// Looks a unit up in .debug_cu_index, as GNU's extension of DWARF 4 or DWARF 5 defines it.
std::optional<PackagedUnit> find_in_package(std::string_view index, std::endian order, uint64_t unit_id);

}  // namespace furrow::symbols
