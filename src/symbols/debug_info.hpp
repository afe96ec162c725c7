#pragma once

#include "symbols/file_search.hpp"

namespace furrow::symbols {

class UnitIndex;

struct SourcePlace {
    /// As it is stored: mangled, if `is_linkage_name`.
    std::string function = {};
    bool is_linkage_name = false;
    std::string file = {};
    uint32_t line = 0;
};

/// The DWARF of one file. It uses libdw without libdwfl, which is the part that can ask a server for files.
/// Addresses are as linked.
class DebugInfo {
public:
    /// Reads `files.with_debug_info`. `search` and `symbols` must outlive it.
    DebugInfo(const FileSearch::Found& files, FileSearch& search, const SymbolTable& symbols);
    ~DebugInfo();

    /// The inlined functions at an instruction, innermost first, then the function that holds them. Empty if
    /// nothing is known.
    std::vector<SourcePlace> places_at(uint64_t address);
    /// The function that holds an instruction, with the line of its definition.
    std::optional<SourcePlace> function_at(uint64_t address);
    /// Whether that function is known, and has no inlined copy of itself.
    bool is_never_inlined_in_itself(uint64_t address);
    /// As in Symbolizer. The names are those of function_at().
    bool is_call_outside(uint64_t call, std::string_view inlined);
    bool is_inlined_outside(uint64_t host_address, std::string_view outer, std::string_view inner);

    /// The first reason, for the user, why an answer so far was less than it might be; or else empty.
    const std::string& shortfall() const;

private:
    std::unique_ptr<UnitIndex> units_;
};

}  // namespace furrow::symbols
