#include "symbols/line_table.hpp"

#include <dwarf.h>

#include <span>

#include "io/byte_reader.hpp"

namespace furrow::symbols {

/// Runs a line number program of DWARF 2 to 5.
class LineTable::Machine {
public:
    Machine(LineTable& table, io::ByteReader unit, unsigned offset_size) : table_(table), program_(unit) {
        const uint64_t version = program_.take_number(2);
        if (version >= 5) program_.take(2);  // The sizes of addresses and of segment selectors.
        io::ByteReader header = program_.take_part(program_.take_number(offset_size));
        instruction_size_ = header.take_number(1);
        header.take(version >= 4 ? 2 : 1);  // Operations per instruction, and whether rows start statements.
        line_base_ = static_cast<uint32_t>(int32_t{static_cast<int8_t>(header.take_number(1))});
        line_range_ = header.take_number(1);
        first_special_ = header.take_number(1);
        operand_counts_ = header.take(first_special_ - 1);
        is_valid_ = version >= 2 && version <= 5 && line_range_ != 0 && !header.has_failed();
    }

    void run() {
        while (is_valid_ && !program_.is_at_end()) {
            const uint64_t opcode = program_.take_number(1);
            if (opcode >= first_special_) {
                advance((opcode - first_special_) / line_range_);
                row_.line += line_base_ + static_cast<uint32_t>((opcode - first_special_) % line_range_);
                add_row();
            } else if (opcode == 0) {
                run_extended();
            } else {
                run_standard(opcode);
            }
        }
    }

private:
    void advance(uint64_t instructions) { row_.address += instructions * instruction_size_; }

    void add_row() {
        std::vector<Row>& rows = table_.rows_;
        // Only the last row at an address describes the instruction. A row that goes back in the addresses
        // belongs to a part of the sequence that was dropped.
        if (rows.size() == first_row_ || rows.back().address < row_.address)
            rows.push_back(row_);
        else if (rows.back().address == row_.address)
            rows.back() = row_;
    }

    void run_extended() {
        const uint64_t size = program_.take_leb128();
        io::ByteReader operation = program_.take_part(size);
        const uint64_t opcode = operation.take_number(1);
        if (opcode == DW_LNE_set_address) row_.address = operation.take_number(size - 1);
        if (opcode != DW_LNE_end_sequence) return;
        const std::vector<Row>& rows = table_.rows_;
        if (rows.size() > first_row_)
            table_.sequences_.add(rows[first_row_].address, row_.address, {first_row_, rows.size()});
        first_row_ = rows.size();
        row_ = {};
    }

    void run_standard(uint64_t opcode) {
        switch (opcode) {
            case DW_LNS_copy: add_row(); break;
            case DW_LNS_advance_pc: advance(program_.take_leb128()); break;
            case DW_LNS_advance_line: row_.line += static_cast<uint32_t>(program_.take_leb128(true)); break;
            case DW_LNS_set_file: row_.file = static_cast<uint32_t>(program_.take_leb128()); break;
            case DW_LNS_const_add_pc: advance((UINT8_MAX - first_special_) / line_range_); break;
            case DW_LNS_fixed_advance_pc: row_.address += program_.take_number(2); break;
            default:
                for (auto count = static_cast<uint8_t>(operand_counts_[opcode - 1]); count > 0; --count)
                    program_.take_leb128();
        }
    }

    LineTable& table_;
    io::ByteReader program_;
    uint64_t instruction_size_;
    /// In two's complement.
    uint32_t line_base_;
    uint64_t line_range_;
    uint64_t first_special_;
    std::string_view operand_counts_;
    bool is_valid_;
    Row row_;
    /// The index of the current sequence's first row.
    size_t first_row_ = 0;
};

LineTable::LineTable(std::string_view bytes, std::endian order) {
    io::ByteReader section(bytes, order);
    uint64_t size = section.take_number(4);
    const bool has_wide_offsets = size == UINT32_MAX;
    if (has_wide_offsets) size = section.take_number(8);
    Machine(*this, section.take_part(size), has_wide_offsets ? 8 : 4).run();
    sequences_.sort();
}

const LineTable::Row* LineTable::find(uint64_t address) const {
    const Sequence* const sequence = sequences_.find(address);
    if (sequence == nullptr) return nullptr;
    const std::span rows = std::span(rows_).subspan(sequence->first, sequence->end - sequence->first);
    return &std::ranges::upper_bound(rows, address, {}, &Row::address)[-1];
}

}  // namespace furrow::symbols
