#pragma once

#include <bit>
#include <string_view>

#include "symbols/range_index.hpp"

namespace furrow::symbols {

/// The lines of one unit's instructions. libdw sorts the rows of all sequences into one list, in which those
/// of code that the linker has dropped cannot be told from the others. This table keeps the sequences apart.
class LineTable {
public:
    struct Row {
        uint64_t address = 0;
        /// A number in the unit's table of files.
        uint32_t file = 1;
        uint32_t line = 1;
    };

    LineTable() = default;
    /// `bytes` are .debug_line from the start of the unit's table on. Damage ends the table.
    LineTable(std::string_view bytes, std::endian order);

    /// Null if no sequence holds the instruction.
    const Row* find(uint64_t address) const;

private:
    class Machine;
    /// Indexes of `rows_`.
    struct Sequence {
        size_t first;
        size_t end;
    };

    std::vector<Row> rows_;
    RangeIndex<Sequence> sequences_;
};

}  // namespace furrow::symbols
