#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace furrow::symbols {

struct Symbol {
    uint64_t address = 0;
    /// Zero if unknown: it then reaches to the next symbol.
    uint64_t size = 0;
    /// As it is stored, in memory that the table does not own.
    std::string_view name;
    bool is_code = true;
    bool is_global = false;
};

class SymbolTable {
public:
    SymbolTable() = default;
    explicit SymbolTable(std::vector<Symbol> symbols);

    bool empty() const { return symbols_.empty(); }
    /// The symbol that covers `address`, or null.
    const Symbol* find(uint64_t address) const;

private:
    /// By address, one for each.
    std::vector<Symbol> symbols_;
};

/// From the output of nm(1), with or without -C and -S; `listing` must outlive the table. Throws an Error
/// that names `file` and the line.
SymbolTable parse_symbol_listing(std::string_view listing, const std::string& file);

}  // namespace furrow::symbols
