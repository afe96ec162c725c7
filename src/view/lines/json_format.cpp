#include "view/lines/json_format.hpp"

#include <set>
#include <utility>

#include "io/formatting.hpp"

namespace furrow::view {
namespace {

using Action = Plan::Action;
using ctf::Kind;
using ctf::Node;

void add_integer(Plan& plan, const Node& node) {
    const ctf::FieldClass& type = *node.type;
    if (!type.mappings.empty()) plan.add("{\"value\":");
    plan.add(type.is_signed ? Action::signed_decimal : Action::unsigned_decimal, &node);
    if (type.mappings.empty()) return;
    std::vector<Plan> parts;
    parts.reserve(type.mappings.size() + 4);
    for (const ctf::Mapping& mapping : type.mappings) parts.emplace_back(io::json_string(mapping.label));
    for (const char* punctuation : {"", ",", "", ""}) parts.emplace_back(punctuation);
    plan.add(",\"labels\":[");
    plan.add(Action::labels, &node, std::move(parts));
    plan.add("]}");
}

void add_structure(Plan& plan, const Node& node) {
    plan.add("{");
    for (const Node& member : node.children) {
        plan.add((&member == node.children.data() ? "" : ",") + io::json_string(member.name) + ":");
        add_json_value(plan, member);
    }
    plan.add("}");
}

/// All of an object but its closing brace.
void add_members(Plan& plan, const std::vector<NamedField>& fields) {
    plan.add("{");
    for (const NamedField& field : fields) {
        plan.add((&field == fields.data() ? "" : ",") + io::json_string(field.name) + ":");
        plan.set_in_packet(field.is_in_packet);
        add_json_value(plan, *field.node);
    }
    plan.set_in_packet(false);
}

class JsonLinesFormat final : public LineFormat {
public:
    JsonLinesFormat(bool names_hosts, const std::string* debug_info)
        : names_hosts_(names_hosts), debug_info_(debug_info) {}

    Plan plan(const ctf::TraceClass& trace, const ctf::EventLayout& layout) const override {
        Plan plan(layout.stream->clock ? "{\"time_ns\":" : "{\"time_ns\":null");
        if (layout.stream->clock) plan.add(Action::time, nullptr);
        if (const auto host = trace.environment_text("hostname"); names_hosts_)
            plan.add(",\"host\":" + (host ? io::json_string(*host) : "null"));
        Plan shared;
        Plan& contexts = layout.specific_context.children.empty() ? shared : plan;
        contexts.add(",\"name\":" + io::json_string(layout.type->name) + ",\"context\":");
        const std::vector<NamedField> fields = context_fields(layout);
        add_members(contexts, fields);
        if (&contexts == &shared) plan.add_contexts(layout, std::move(shared));
        if (debug_info_ != nullptr && !fields.empty()) plan.add_variable(layout, *debug_info_);
        plan.add("},\"fields\":");
        add_structure(plan, layout.payload);
        plan.add("}\n");
        return plan;
    }

private:
    bool names_hosts_;
    const std::string* debug_info_;
};

}  // namespace

std::vector<NamedField> member_fields(const Node& structure) {
    std::vector<NamedField> fields;
    fields.reserve(structure.children.size());
    for (const Node& member : structure.children) fields.push_back({std::string(member.name), &member});
    return fields;
}

std::vector<NamedField> context_fields(const ctf::EventLayout& layout) {
    std::vector<NamedField> fields = member_fields(layout.specific_context);
    std::set<std::string> taken;
    for (const NamedField& field : fields) taken.insert(field.name);
    for (const bool is_in_packet : {false, true}) {
        std::vector<NamedField> outer =
            member_fields(is_in_packet ? layout.stream->packet_context : layout.common_context);
        std::erase_if(outer,
                      [&](const NamedField& field) { return is_in_packet && field.node->is_internal; });
        for (NamedField& field : outer) {
            field.is_in_packet = is_in_packet;
            while (!taken.insert(field.name).second)
                field.name.insert(0, is_in_packet ? "packet." : "stream.");
        }
        fields.insert(fields.begin(), outer.begin(), outer.end());
    }
    return fields;
}

void add_json_value(Plan& plan, const Node& node) {
    std::vector<Plan> parts;
    switch (node.kind) {
        case Kind::integer:
        case Kind::bit_array: return add_integer(plan, node);
        case Kind::boolean: return plan.add(Action::boolean, &node);
        case Kind::real: return plan.add(Action::json_real, &node);
        case Kind::string: return plan.add(Action::json_string, &node);
        case Kind::structure: return add_structure(plan, node);
        case Kind::blob:
            plan.add("\"");
            plan.add(Action::packed_bytes, &node);
            return plan.add("\"");
        case Kind::array:
            parts = {Plan(), Plan(), Plan(",")};
            add_json_value(parts[Plan::element], node.children[0]);
            plan.add("[");
            plan.add(Action::array, &node, std::move(parts));
            return plan.add("]");
        case Kind::variant:
        case Kind::optional:
            for (const Node& option : node.children) add_json_value(parts.emplace_back(), option);
            parts.emplace_back("null");
            return plan.add(Action::choice, &node, std::move(parts));
    }
}

void add_json_object(Plan& plan, const std::vector<NamedField>& fields) {
    add_members(plan, fields);
    plan.add("}");
}

std::unique_ptr<LineFormat> json_lines_format(bool names_hosts, const std::string* debug_info) {
    return std::make_unique<JsonLinesFormat>(names_hosts, debug_info);
}

}  // namespace furrow::view
