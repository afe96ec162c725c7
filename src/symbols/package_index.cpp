#include "symbols/package_index.hpp"

#include <dwarf.h>

#include "io/byte_reader.hpp"

namespace furrow::symbols {
namespace {

constexpr uint64_t gnu_version = 2;
constexpr uint64_t standard_version = 5;
/// GNU's version has this number for another section.
constexpr uint64_t range_lists_column = 8;

uint64_t item_of(io::ByteReader table, uint64_t index, unsigned size = 4) {
    table.take(index * size);
    return table.take_number(size);
}

/// Rows count from 1. Zero if the hash table lacks the unit.
uint64_t find_row(const io::ByteReader& ids, const io::ByteReader& rows, uint64_t slot_count,
                  uint64_t unit_id) {
    for (uint64_t probe = 0; probe < slot_count; ++probe) {
        const uint64_t slot = (unit_id + probe * (unit_id >> 32U | 1U)) & (slot_count - 1);
        const uint64_t row = item_of(rows, slot);
        if (row == 0 || item_of(ids, slot, 8) == unit_id) return row;
    }
    return 0;
}

}  // namespace

std::optional<PackagedUnit> find_in_package(std::string_view index, std::endian order, uint64_t unit_id) {
    io::ByteReader reader(index, order);
    const bool is_standard = io::ByteReader(reader).take_number(2) == standard_version;
    if (reader.take_number(4) != gnu_version && !is_standard) return std::nullopt;
    const uint64_t column_count = reader.take_number(4);
    const uint64_t row_count = reader.take_number(4);
    const uint64_t slot_count = reader.take_number(4);
    const io::ByteReader ids = reader.take_part(slot_count * 8);
    const io::ByteReader rows = reader.take_part(slot_count * 4);
    const io::ByteReader columns = reader.take_part(column_count * 4);
    const io::ByteReader offsets = reader.take_part(row_count * column_count * 4);
    const io::ByteReader sizes = reader.take_part(row_count * column_count * 4);
    const uint64_t row = reader.has_failed() ? 0 : find_row(ids, rows, slot_count, unit_id);
    if (row == 0 || row > row_count) return std::nullopt;

    PackagedUnit unit;
    for (uint64_t column = 0; column < column_count; ++column) {
        const uint64_t cell = (row - 1) * column_count + column;
        const PackagedUnit::Share share{item_of(offsets, cell), item_of(sizes, cell)};
        const uint64_t section = item_of(columns, column);
        if (section == DW_SECT_INFO) unit.info = share;
        if (section == DW_SECT_ABBREV) unit.abbreviations = share;
        if (section == DW_SECT_STR_OFFSETS) unit.string_offsets = share;
        if (section == range_lists_column && is_standard) unit.range_lists = share;
    }
    return unit;
}

}  // namespace furrow::symbols
