#include "patching/signatures.hpp"

#include <dwarf.h>

#include <algorithm>

#include "patching/passing.hpp"
#include "symbols/dwarf_entries.hpp"
#include "symbols/unit_index.hpp"

namespace furrow::patching {
namespace {

/// The register or the constant that the compiler names for the function's first instruction. Code that is
/// not optimized names only the place that it copies the argument to.
std::optional<Operand> stated_place(Dwarf_Die parameter, uint64_t start, Operand operand) {
    // By DWARF's numbers. Only these hold arguments.
    constexpr uint8_t none = Operand::no_register;
    constexpr uint8_t registers[] = {none, 2, 1, none, 6, 7, none, none, 8, 9};
    constexpr unsigned first_vector = 17;
    Dwarf_Attribute attribute;
    Dwarf_Sword constant = 0;
    if (operand.type != Operand::real &&
        dwarf_formsdata(dwarf_attr(&parameter, DW_AT_const_value, &attribute), &constant) == 0) {
        // A form of fixed size is to be read as unsigned, unless it has the whole size of its type.
        if (dwarf_whatform(&attribute) != DW_FORM_sdata &&
            dwarf_whatform(&attribute) != DW_FORM_implicit_const)
            constant = static_cast<Dwarf_Sword>(symbols::number_of(parameter, DW_AT_const_value));
        operand.number = constant;
        return operand;
    }
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    if (dwarf_getlocation_addr(dwarf_attr(&parameter, DW_AT_location, &attribute), start, &operations, &count,
                               1) != 1 ||
        count != 1)
        return std::nullopt;
    const unsigned number = operations->atom - unsigned{DW_OP_reg0};
    const bool is_vector = number - first_vector < 8;
    operand.place = is_vector ? Operand::in_vector : Operand::in_register;
    operand.base = is_vector                       ? static_cast<uint8_t>(number - first_vector)
                   : number < std::size(registers) ? registers[number]
                                                   : none;
    return operand.base != none ? std::optional(operand) : std::nullopt;
}

std::vector<Dwarf_Die> parameters_of(Dwarf_Die function) {
    std::vector<Dwarf_Die> parameters;
    const auto add = [&](Dwarf_Die& child) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter) parameters.push_back(child);
        return true;
    };
    symbols::for_each_child(function, [&](Dwarf_Die& child) {
        if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack) symbols::for_each_child(child, add);
        return add(child);
    });
    return parameters;
}

int language_of(Dwarf_Die function) {
    Dwarf_Die unit;
    return dwarf_diecu(&function, &unit, nullptr, nullptr) != nullptr ? dwarf_srclang(&unit) : -1;
}

/// Compilers change the arguments and the result of functions whose callers they all know.
bool follows_abi(Dwarf_Die function, std::string_view symbol) {
    const int language = language_of(function);
    const bool is_clone =
        std::ranges::any_of(std::array{".isra", ".constprop", ".part", ".specialized", ".argprom"},
                            [&](const char* suffix) { return symbol.find(suffix) != symbol.npos; });
    return !is_clone && language != DW_LANG_Swift && language != DW_LANG_D &&
           symbols::number_of(function, DW_AT_calling_convention) <= DW_CC_normal;
}

/// As in code that is not optimized, or for an argument on the stack.
bool stays_in_frame(Dwarf_Die parameter) {
    Dwarf_Attribute attribute;
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    return dwarf_getlocation(dwarf_attr(&parameter, DW_AT_location, &attribute), &operations, &count) == 0 &&
           count == 1 && operations->atom == DW_OP_fbreg;
}

}  // namespace

Signatures::Signatures(ObjectFile& file)
    : symbols_({file.functions().begin(), file.functions().end()}),
      units_(std::make_unique<symbols::UnitIndex>(file.debug_files(), file.search(), symbols_)) {}

Signatures::~Signatures() = default;

std::optional<Signatures::Signature> Signatures::of(const symbols::Symbol& function) {
    const Dwarf_Die* entry = units_->find(function.address).function;
    if (entry == nullptr) return std::nullopt;
    Signature signature;
    const std::optional<Dwarf_Die> result_type = type_of(*entry);
    ArgumentPlaces places(result_type);
    // Rust passes scalars as C does, and all else in ways of its own.
    const auto is_unknown = [is_rust = language_of(*entry) == DW_LANG_Rust](Dwarf_Die type) {
        return is_rust && !scalar_of(type);
    };
    if (!follows_abi(*entry, function.name) || (result_type && is_unknown(*result_type))) {
        places.lose_track();
    } else if (std::optional<Operand> result = result_type ? scalar_of(*result_type) : std::nullopt) {
        result->place = result->type == Operand::real ? Operand::in_vector : Operand::in_register;
        result->base = 0;
        signature.result = result;
    }
    size_t number = 0;
    for (Dwarf_Die& parameter : parameters_of(*entry)) {
        const std::optional<Dwarf_Die> type = type_of(parameter);
        // Callers need not set an argument that the function is known to ignore, and may leave it out.
        const bool is_kept = dwarf_hasattr(&parameter, DW_AT_location) != 0;
        if (!type || is_unknown(*type) || (!is_kept && !function.is_global)) places.lose_track();
        const std::optional<Operand> by_abi = type ? places.place_next(*type) : std::nullopt;
        const std::optional<Operand> scalar = type ? scalar_of(*type) : std::nullopt;
        std::optional<Operand> operand =
            scalar ? stated_place(parameter, function.address, *scalar) : std::nullopt;
        // A single location is where the argument lives once the prologue has run.
        if (by_abi && is_kept && (function.is_global || (!operand && stays_in_frame(parameter))))
            operand = by_abi;
        const char* own_name = symbols::text_of(parameter, DW_AT_name);
        std::string name = own_name != nullptr ? own_name : "";
        if (name.empty() || std::ranges::count(signature.arguments, name, &Capture::Field::name) != 0)
            name = "arg" + std::to_string(number);
        ++number;
        if (operand && signature.arguments.size() < shm::hooks::max_operands)
            signature.arguments.push_back({std::move(name), *operand});
    }
    return signature;
}

}  // namespace furrow::patching
