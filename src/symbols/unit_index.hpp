#pragma once

#include "symbols/file_search.hpp"
#include "symbols/unit.hpp"

namespace furrow::symbols {

/// The units of a debug file by their own ranges, as clang writes no .debug_aranges. It fetches the parts of
/// them that are in other files.
class UnitIndex {
public:
    struct Place {
        /// Each is null if unknown.
        Unit* unit = nullptr;
        const Dwarf_Die* function = nullptr;
    };

    /// As DebugInfo.
    UnitIndex(FileSearch::Found files, FileSearch& search, const SymbolTable& symbols);

    Place find(uint64_t address);
    /// As in DebugInfo.
    const std::string& shortfall() const { return shortfall_; }

private:
    void attach_shared_file();
    void complete(Unit& unit);
    void note(const std::string& shortfall);

    FileSearch::Found files_;
    FileSearch& search_;
    const SymbolTable& symbols_;
    std::unique_ptr<DwarfImage> shared_image_;
    std::unique_ptr<DwarfImage> image_;
    std::deque<Unit> units_;
    RangeIndex<Unit*> units_by_address_;
    std::set<const Unit*> completed_;
    std::string shortfall_;
};

}  // namespace furrow::symbols
