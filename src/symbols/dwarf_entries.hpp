#pragma once

#include <elfutils/libdw.h>

#include <cstdint>

// Shorter ways to ask libdw about an entry. Attributes are also taken from the entry that it is a copy of.
namespace furrow::symbols {

/// The limit on the nesting of DWARF entries. Compilers stay below a few hundred.
constexpr unsigned deepest_nesting = 1000;

/// Stops when `visit` returns false.
template <typename Visit>
void for_each_child(Dwarf_Die parent, Visit visit) {
    Dwarf_Die child;
    if (dwarf_child(&parent, &child) != 0) return;
    while (visit(child) && dwarf_siblingof(&child, &child) == 0) {
    }
}

/// Null if there is no such attribute.
inline const char* text_of(Dwarf_Die entry, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

/// Zero if there is no such attribute.
inline uint64_t number_of(Dwarf_Die entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &value) == 0 ? value : 0;
}

}  // namespace furrow::symbols
