#include "symbols/symbol_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <tuple>

#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::symbols {
namespace {

/// Of aliases, the public name sorts first: malloc before __libc_malloc.
auto rank(const Symbol& symbol) {
    return std::tuple(symbol.address, !symbol.is_code, symbol.size == 0, symbol.name.find_first_not_of('_'),
                      !symbol.is_global, symbol.name.size(), symbol.name);
}

std::string_view take_word(std::string_view& line) {
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    line.remove_prefix(std::min(line.find_first_not_of(" \t", word.size()), line.size()));
    return word;
}

std::optional<uint64_t> hexadecimal(std::string_view word) {
    if (word.starts_with("0x")) word.remove_prefix(2);
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, 16);
    return error == std::errc() && end == word.data() + word.size() ? std::optional(value) : std::nullopt;
}

std::optional<Symbol> parse_line(std::string_view line) {
    const std::optional<uint64_t> address = hexadecimal(take_word(line));
    std::string_view type = take_word(line);
    std::optional<uint64_t> size = 0;
    if (type.size() > 1) {
        size = hexadecimal(type);
        type = take_word(line);
    }
    if (!address || !size || type.size() != 1 || line.empty()) return std::nullopt;
    // With -l, a tab and the source line follow.
    return Symbol{*address, *size, line.substr(0, line.find('\t')), type.find_first_of("TtWwi") == 0,
                  type[0] >= 'A' && type[0] <= 'Z'};
}

}  // namespace

SymbolTable::SymbolTable(std::vector<Symbol> symbols) : symbols_(std::move(symbols)) {
    std::ranges::sort(symbols_, [](const Symbol& left, const Symbol& right) {
        return left.address != right.address ? left.address < right.address : rank(left) < rank(right);
    });
    const auto is_alias = [](const Symbol& left, const Symbol& right) {
        return left.address == right.address;
    };
    symbols_.erase(std::unique(symbols_.begin(), symbols_.end(), is_alias), symbols_.end());
}

const Symbol* SymbolTable::find(uint64_t address) const {
    const auto next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
    if (next == symbols_.begin()) return nullptr;
    const Symbol& symbol = next[-1];
    const bool covers = symbol.size != 0 ? address - symbol.address < symbol.size
                                         : address == symbol.address || next != symbols_.end();
    return covers ? &symbol : nullptr;
}

SymbolTable parse_symbol_listing(std::string_view listing, const std::string& file) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (listing.starts_with(byte_order_mark)) listing.remove_prefix(byte_order_mark.size());
    std::vector<Symbol> symbols;
    for (size_t number = 1; !listing.empty(); ++number) {
        std::string_view line = listing.substr(0, listing.find('\n'));
        listing.remove_prefix(std::min(line.size() + 1, listing.size()));
        if (line.ends_with('\r')) line.remove_suffix(1);
        if (const std::optional<Symbol> symbol = parse_line(line)) {
            symbols.push_back(*symbol);
        } else if (!line.empty() && !line.starts_with(' ') && !line.ends_with(':')) {
            // An undefined symbol has spaces for an address, and a colon ends the name of a file.
            throw Error(fmt::format("{}: line {}: expected an ELF file, or nm's 'ADDRESS TYPE NAME', not {}",
                                    file, number, text::in_quotes(line)));
        }
    }
    if (symbols.empty()) throw Error(file + " has no symbols; expected an ELF file or the output of nm");
    return SymbolTable(std::move(symbols));
}

}  // namespace furrow::symbols
