// A trampoline is described as a function without a frame that the original instruction has called. From
// there on, the program's own tables apply.

#include "patching/trampoline_frames.hpp"

#include <dwarf.h>
#include <elf.h>

#include "io/byte_reader.hpp"

namespace furrow::patching {
namespace {

constexpr uint8_t stack_pointer_number = 7;
constexpr uint8_t return_address_number = 16;

void add_operations(Assembler& area, std::initializer_list<uint8_t> bytes) {
    for (const uint8_t byte : bytes) area.add(byte);
}

void end_entry(Assembler& area, uint64_t start) {
    area.align(8, DW_CFA_nop);
    area.set(start, static_cast<uint32_t>(area.here() - start - sizeof(uint32_t)));
}

/// Without an augmentation, so that addresses are absolute.
uint64_t write_common_entry(Assembler& area) {
    constexpr uint8_t minus_eight = 0x78;
    const uint64_t start = area.add(uint64_t{0});
    add_operations(area,
                   {1, 0, 1, minus_eight, return_address_number, DW_CFA_def_cfa, stack_pointer_number, 0});
    end_entry(area, start);
    return start;
}

uint64_t write_description(Assembler& area, uint64_t common_entry, std::span<const UnwindRow> rows) {
    const uint64_t start = area.add(uint32_t{0});
    area.add(static_cast<uint32_t>(area.here() - common_entry));
    area.add(rows.front().address);
    area.add(rows.back().address - rows.front().address);
    UnwindRow former{rows.front().address, 0, 0};
    for (const UnwindRow& row : rows.first(rows.size() - 1)) {
        // No piece of a trampoline has 64 bytes.
        area.add(static_cast<uint8_t>(DW_CFA_advance_loc | (row.address - former.address)));
        if (row.stack_offset != former.stack_offset) {
            area.add(uint8_t{DW_CFA_def_cfa_offset});
            io::append_leb128(area.bytes(), row.stack_offset);
        }
        if (row.original != former.original) {
            add_operations(area, {DW_CFA_val_expression, return_address_number, 9, DW_OP_const8u});
            // Unwinders look up the byte before a return address.
            area.add(row.original + 1);
        }
        former = row;
    }
    end_entry(area, start);
    return start;
}

/// Completes the ELF file that starts at `file`, for GDB's interface for generated code.
void write_sections(Assembler& area, uint64_t file, Range code, Range frames) {
    using namespace std::string_view_literals;
    constexpr std::string_view names = "\0.text\0.eh_frame\0.shstrtab\0"sv;
    const auto name = [&](std::string_view text) { return static_cast<Elf64_Word>(names.find(text)); };
    const uint64_t names_offset = area.add_bytes(names) - file;
    const std::vector<Elf64_Shdr> sections{
        {},
        {name(".text"), SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, code.start, 0, code.size(), 0, 0, 1, 0},
        {name(".eh_frame"), SHT_PROGBITS, SHF_ALLOC, frames.start, frames.start - file, frames.size(), 0, 0,
         8, 0},
        {name(".shstrtab"), SHT_STRTAB, 0, 0, names_offset, names.size(), 0, 0, 1, 0}};
    const uint64_t sections_offset = area.add_table(sections) - file;
    area.set(file, Elf64_Ehdr{{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                              ET_EXEC,
                              EM_X86_64,
                              EV_CURRENT,
                              0,
                              0,
                              sections_offset,
                              0,
                              sizeof(Elf64_Ehdr),
                              0,
                              0,
                              sizeof(Elf64_Shdr),
                              4,
                              3});
}

}  // namespace

void write_unwind_tables(Assembler& area, const Trampolines& trampolines, shm::hooks::AreaHeader& header) {
    const std::vector<std::vector<UnwindRow>>& regions = trampolines.unwind_rows;
    area.align(8);
    const uint64_t file = area.add(Elf64_Ehdr{});
    const uint64_t common_entry = write_common_entry(area);
    std::vector<uint64_t> descriptions;
    descriptions.reserve(regions.size());
    for (const std::vector<UnwindRow>& rows : regions)
        descriptions.push_back(write_description(area, common_entry, rows));
    area.add(uint32_t{0});
    if (!regions.empty()) {
        write_sections(area, file, {regions.front().front().address, regions.back().back().address},
                       {common_entry, area.here()});
        header.image = {file, area.here() - file};
    }

    const uint64_t index = header.unwind_index = area.here();
    add_operations(
        area, {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4});
    area.add(Assembler::distance(area.here(), common_entry));
    area.add(static_cast<uint32_t>(regions.size()));
    for (size_t number = 0; number < regions.size(); ++number) {
        area.add(Assembler::distance(index, regions[number].front().address));
        area.add(Assembler::distance(index, descriptions[number]));
    }
}

}  // namespace furrow::patching
