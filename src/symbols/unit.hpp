#pragma once

#include "symbols/line_table.hpp"
#include "symbols/split_unit.hpp"

namespace furrow::symbols {

/// The lines and functions of one compilation unit. Each is read when it is first asked for.
class Unit {
public:
    /// `file` must outlive the unit.
    Unit(const ElfFile& file, const Dwarf_Die& root) : file_(file), root_(root) {}

    const LineTable& lines();
    /// The path for a number in its table of files; empty if there is none.
    std::string file(uint64_t number);
    /// The path that an attribute of one of its entries gives by number.
    std::string file_of(Dwarf_Die entry, unsigned name);

    /// Where the compiler has put its .dwo file. Empty unless it is a skeleton.
    std::filesystem::path split_path() const;
    /// Returns whether the .dwo or .dwp file has the rest of it. Comes before the first function_at().
    bool complete_from(const ElfFile& split_file);

    /// `symbol` is the one at that address, or null.
    const Dwarf_Die* function_at(uint64_t address, const Symbol* symbol);
    /// Whether the code of one of its entries has the instruction.
    bool holds(const Dwarf_Die& entry, uint64_t address) const;

    /// Calls `visit` with the begin and the end of each range of an entry's code.
    template <typename Visit>
    void for_each_range(Dwarf_Die entry, Visit visit) const {
        Dwarf_Addr base = 0;
        Dwarf_Addr begin = 0;
        Dwarf_Addr end = 0;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &begin, &end)) > 0;) {
            const uint64_t shift = base == 0 ? base_unknown_to_libdw(entry) : 0;
            visit(begin + shift, end + shift);
        }
    }

private:
    uint64_t base_unknown_to_libdw(Dwarf_Die entry) const;
    void add_functions(const Dwarf_Die& scope, unsigned depth);

    const ElfFile& file_;
    Dwarf_Die root_;
    std::optional<SplitUnit> split_;
    std::optional<LineTable> lines_;
    /// Null inside if the unit has no table of files.
    std::optional<Dwarf_Files*> files_;
    std::optional<RangeIndex<Dwarf_Die>> functions_;
};

}  // namespace furrow::symbols
