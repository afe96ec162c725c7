#include "symbols/debug_info.hpp"

#include <dwarf.h>

#include <algorithm>
#include <utility>

#include "symbols/dwarf_entries.hpp"
#include "symbols/unit_index.hpp"

namespace furrow::symbols {
namespace {

SourcePlace named_place(const Dwarf_Die& function) {
    for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
        if (const char* name = text_of(function, attribute)) return {name, attribute != DW_AT_name};
    }
    return {};
}

/// Appends the inlined calls within `scope` that hold `address`, outermost first.
bool find_inlined(const Unit& unit, const Dwarf_Die& scope, uint64_t address, std::vector<Dwarf_Die>& calls,
                  unsigned depth = 0) {
    bool is_found = false;
    if (depth == deepest_nesting) return false;
    for_each_child(scope, [&](Dwarf_Die& child) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && unit.holds(child, address)) {
            calls.push_back(child);
            find_inlined(unit, child, address, calls, depth + 1);
            is_found = true;
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
            is_found = find_inlined(unit, child, address, calls, depth + 1);
        }
        return !is_found;
    });
    return is_found;
}

/// Identifies the function that `entry` is a copy of.
const void* origin_of(Dwarf_Die entry) {
    Dwarf_Attribute attribute;
    dwarf_formref_die(dwarf_attr(&entry, DW_AT_abstract_origin, &attribute), &entry);
    return entry.addr;
}

bool has_copy_of(const void* origin, const Dwarf_Die& scope, unsigned depth = 0) {
    bool is_found = depth == deepest_nesting;
    for_each_child(scope, [&](Dwarf_Die& child) {
        is_found = is_found ||
                   (dwarf_tag(&child) == DW_TAG_inlined_subroutine && origin_of(child) == origin) ||
                   has_copy_of(origin, child, depth + 1);
        return !is_found;
    });
    return is_found;
}

bool is_copy_named(const Dwarf_Die& entry, std::string_view name) {
    Dwarf_Die copy = entry;
    return dwarf_tag(&copy) == DW_TAG_inlined_subroutine && named_place(entry).function == name;
}

/// Whether `test` holds for an inlined copy of that function within `scope`.
template <typename Test>
bool any_copy(const Dwarf_Die& scope, std::string_view name, const Test& test, unsigned depth = 0) {
    bool is_found = false;
    if (depth == deepest_nesting) return false;
    for_each_child(scope, [&](Dwarf_Die& child) {
        is_found = (is_copy_named(child, name) && test(child)) || any_copy(child, name, test, depth + 1);
        return !is_found;
    });
    return is_found;
}

bool has_copy_named(const Dwarf_Die& scope, std::string_view name) {
    return any_copy(scope, name, [](const Dwarf_Die& /*copy*/) { return true; });
}

/// gcc may let several inlined functions share one call, and describes it as that of one of them.
bool is_from_clang(Dwarf_Die entry) {
    Dwarf_Die unit;
    const char* producer =
        dwarf_diecu(&entry, &unit, nullptr, nullptr) != nullptr ? text_of(unit, DW_AT_producer) : nullptr;
    return producer != nullptr && std::string_view(producer).find("clang") != std::string_view::npos;
}

}  // namespace

DebugInfo::DebugInfo(const FileSearch::Found& files, FileSearch& search, const SymbolTable& symbols)
    : units_(std::make_unique<UnitIndex>(files, search, symbols)) {}

DebugInfo::~DebugInfo() = default;

std::vector<SourcePlace> DebugInfo::places_at(uint64_t address) {
    const auto [unit, function] = units_->find(address);
    if (unit == nullptr) return {};
    const LineTable::Row* const row = unit->lines().find(address);
    std::string file = row != nullptr ? unit->file(row->file) : "";
    uint32_t line = row != nullptr ? row->line : 0;
    if (function == nullptr) return {{.file = file, .line = line}};
    std::vector<Dwarf_Die> calls{*function};
    find_inlined(*unit, *function, address, calls);
    std::vector<SourcePlace> places;
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
        SourcePlace& place = places.emplace_back(named_place(*call));
        place.file = std::exchange(file, unit->file_of(*call, DW_AT_call_file));
        place.line = std::exchange(line, static_cast<uint32_t>(number_of(*call, DW_AT_call_line)));
    }
    return places;
}

std::optional<SourcePlace> DebugInfo::function_at(uint64_t address) {
    const auto [unit, function] = units_->find(address);
    if (function == nullptr) return std::nullopt;
    SourcePlace place = named_place(*function);
    place.file = unit->file_of(*function, DW_AT_decl_file);
    place.line = static_cast<uint32_t>(number_of(*function, DW_AT_decl_line));
    if (place.line == 0) {
        // A lambda's operator has no line of its own.
        const SourcePlace first = places_at(address).back();
        place.file = first.file;
        place.line = first.line;
    }
    return place;
}

bool DebugInfo::is_never_inlined_in_itself(uint64_t address) {
    const Dwarf_Die* const function = units_->find(address).function;
    return function != nullptr && !has_copy_of(origin_of(*function), *function);
}

bool DebugInfo::is_call_outside(uint64_t call, std::string_view inlined) {
    const Dwarf_Die* const host = units_->find(call).function;
    if (host == nullptr || !is_from_clang(*host) || !has_copy_named(*host, inlined)) return false;
    // Line 0 marks a call that clang has merged from several places.
    const std::vector<SourcePlace> places = places_at(call);
    return std::ranges::none_of(
        places, [&](const SourcePlace& place) { return place.line == 0 || place.function == inlined; });
}

bool DebugInfo::is_inlined_outside(uint64_t host_address, std::string_view outer, std::string_view inner) {
    const Dwarf_Die* const host = units_->find(host_address).function;
    return host != nullptr && is_from_clang(*host) && has_copy_named(*host, outer) &&
           has_copy_named(*host, inner) &&
           !any_copy(*host, outer, [&](const Dwarf_Die& copy) { return has_copy_named(copy, inner); });
}

const std::string& DebugInfo::shortfall() const { return units_->shortfall(); }

}  // namespace furrow::symbols
