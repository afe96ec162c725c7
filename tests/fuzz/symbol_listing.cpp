// The input is what nm has printed.

#include "os/error.hpp"
#include "symbols/symbol_table.hpp"
#include "target.hpp"

namespace furrow::fuzz::symbol_listing_target {

void run(std::string_view input) {
    try {
        const symbols::SymbolTable table = symbols::parse_symbol_listing(input, "listing");
        for (const uint64_t address : {0UL, 0x401000UL, 0x401234UL, UINT64_MAX}) {
            const symbols::Symbol* const symbol = table.find(address);
            require(symbol == nullptr || (symbol->address <= address && !symbol->name.empty()),
                    "a symbol has a name, and starts no later than what it covers");
        }
    } catch (const Error& error) {
        require(std::string_view(error.what()).starts_with("listing"), "a refusal names the file");
    }
}

std::vector<std::string> seeds() {
    return {
        "\nshop:\n0000000000401000 T main\n                 U malloc\n0000000000401200 t shop::stock(int, "
        "long)\r\n"
        "0000000000404000 0000000000000028 b ledger\tshop.cpp:3\n"};
}

const bool is_added = add_target("symbol_listing", {run, seeds});

}  // namespace furrow::fuzz::symbol_listing_target
