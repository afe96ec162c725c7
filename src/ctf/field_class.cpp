#include "ctf/field_class.hpp"

#include <algorithm>

namespace furrow::ctf {
namespace {

FieldClass of_kind(Kind kind, uint32_t alignment) {
    FieldClass type;
    type.kind = kind;
    type.alignment = alignment;
    return type;
}

FieldClass with_fixed_extent(FieldClass type, uint64_t length) {
    type.extent = Extent::fixed;
    type.length = length;
    return type;
}

FieldClass with_dynamic_extent(FieldClass type, std::string length_field) {
    type.extent = Extent::dynamic;
    type.location.path.push_back(std::move(length_field));
    return type;
}

FieldClass array_of(FieldClass element) {
    FieldClass type = of_kind(Kind::array, 1);
    type.members.push_back({"", std::move(element)});
    return type;
}

}  // namespace

FieldClass FieldClass::with_role(Role role) const {
    FieldClass copy = *this;
    copy.roles |= bit_of(role);
    return copy;
}

FieldClass FieldClass::with_byte_order(ByteOrder order) const {
    FieldClass copy = *this;
    copy.byte_order = order;
    return copy;
}

FieldClass FieldClass::with_alignment(uint32_t boundary_bits) const {
    FieldClass copy = *this;
    copy.alignment = boundary_bits;
    return copy;
}

FieldClass FieldClass::with_mappings(std::vector<Mapping> labels) const {
    FieldClass copy = *this;
    copy.mappings = std::move(labels);
    return copy;
}

uint32_t alignment_of(const FieldClass& type) {
    uint32_t alignment = type.alignment;
    // A variant or an optional leaves alignment to the field that it turns out to hold.
    if (type.kind == Kind::structure || type.kind == Kind::array) {
        for (const Member& member : type.members) alignment = std::max(alignment, alignment_of(member.type));
    }
    return alignment;
}

FieldClass integer(unsigned bits, bool is_signed) {
    FieldClass type = of_kind(Kind::integer, bits % 8 == 0 ? 8 : 1);
    type.bits = static_cast<uint8_t>(bits);
    type.is_signed = is_signed;
    return type;
}

FieldClass real(unsigned bits) {
    FieldClass type = of_kind(Kind::real, 8);
    type.bits = static_cast<uint8_t>(bits);
    return type;
}

FieldClass string() { return of_kind(Kind::string, 8); }

FieldClass text_array(uint64_t bytes) { return with_fixed_extent(string(), bytes); }

FieldClass text_sequence(std::string length_field) {
    return with_dynamic_extent(string(), std::move(length_field));
}

FieldClass trace_uuid() { return with_fixed_extent(of_kind(Kind::blob, 8), 16).with_role(Role::trace_uuid); }

FieldClass array(FieldClass element, uint64_t length) {
    return with_fixed_extent(array_of(std::move(element)), length);
}

FieldClass sequence(FieldClass element, std::string length_field) {
    return with_dynamic_extent(array_of(std::move(element)), std::move(length_field));
}

FieldClass structure(std::vector<Member> members) {
    FieldClass type;
    type.members = std::move(members);
    return type;
}

FieldClass variant(std::string selector_field, const FieldClass& selector, std::vector<Member> options) {
    FieldClass type = of_kind(Kind::variant, 1);
    type.location.path.push_back(std::move(selector_field));
    type.members = std::move(options);
    for (Member& option : type.members) {
        for (const Mapping& mapping : selector.mappings) {
            if (mapping.label != option.name && mapping.label != "_" + option.name) continue;
            option.selected_by.insert(option.selected_by.end(), mapping.ranges.begin(), mapping.ranges.end());
        }
    }
    return type;
}

}  // namespace furrow::ctf
