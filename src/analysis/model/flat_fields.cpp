#include "analysis/model/flat_fields.hpp"

namespace furrow::analysis {
namespace {

void add_members(const ctf::Node& structure, const FlatField& outer, std::vector<FlatField>& fields) {
    for (const ctf::Node& member : structure.children) {
        if (outer.is_in_packet() && member.is_internal) continue;
        FlatField field{outer.name + std::string(member.name), &member, outer.scope};
        if (member.kind == ctf::Kind::structure) {
            field.name += '.';
            add_members(member, field, fields);
        } else {
            fields.push_back(std::move(field));
        }
    }
}

}  // namespace

std::vector<FlatField> flat_fields(const ctf::EventLayout& layout) {
    std::vector<FlatField> fields;
    add_members(layout.payload, {""}, fields);
    add_members(layout.specific_context, {"", nullptr, ctf::Scope::specific_context}, fields);
    add_members(layout.common_context, {"", nullptr, ctf::Scope::common_context}, fields);
    add_members(layout.stream->packet_context, {"", nullptr, ctf::Scope::packet_context}, fields);
    return fields;
}

const std::string* label_of(const ctf::Field& field) {
    for (const ctf::Mapping& mapping : field.type().mappings) {
        if (ctf::applies(mapping, field.kind(), field.integer())) return &mapping.label;
    }
    return nullptr;
}

}  // namespace furrow::analysis
