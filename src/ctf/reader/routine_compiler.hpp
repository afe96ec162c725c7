#pragma once

#include <unordered_map>
#include <unordered_set>

#include "ctf/reader/layout.hpp"

namespace furrow::ctf {

/// The registers that carry lengths and selectors from the fields that hold them to those that need them.
struct Wiring {
    std::unordered_map<const FieldClass*, std::vector<uint32_t>> written_by;
    std::unordered_map<const FieldClass*, uint32_t> read_by;
    std::unordered_set<const FieldClass*> chosen_by_boolean;
    /// Whether bit fields of both byte orders occur, which then must be kept from sharing a byte.
    bool mixes_byte_orders = false;
};

inline bool is_number(Kind kind) { return kind <= Kind::real; }
inline bool is_bit_field(const FieldClass& type) {
    return is_number(type.kind) && (type.alignment < 8 || type.bits % 8 != 0);
}

struct ScopeToCompile {
    const std::optional<FieldClass>& type;
    /// It must stay at its address, as the routine points at it.
    Node& node;
};

/// One routine for scopes that follow each other.
Routine compile_routine(std::initializer_list<ScopeToCompile> scopes, const Wiring& wiring);

}  // namespace furrow::ctf
