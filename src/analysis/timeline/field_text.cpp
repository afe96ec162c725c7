#include "analysis/timeline/field_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/formatting.hpp"

namespace furrow::analysis {
namespace {

using ctf::Kind;

/// In bytes. The values that follow a huge one still get this much each.
constexpr size_t least_value_capacity = 128;

/// These only say which thread and which instruction recorded an event.
constexpr std::string_view dull_contexts[] = {"vpid", "vtid", "procname", "pid_ns", "ip"};

/// LTTng's macros add a field that counts the elements of each sequence.
bool is_length(std::string_view name) { return name.starts_with('_') && name.ends_with("_length"); }

}  // namespace

std::vector<ShownField> shown_fields(const ctf::EventLayout& layout) {
    std::vector<ShownField> fields;
    for (const ctf::Node& node : layout.payload.children) {
        if (!node.is_internal && !is_length(node.name)) fields.push_back({std::string(node.name), &node});
    }
    for (const ctf::Node* scope : {&layout.common_context, &layout.specific_context}) {
        for (const ctf::Node& node : scope->children) {
            if (!node.is_internal && std::ranges::count(dull_contexts, node.name) == 0)
                fields.push_back({"context." + std::string(node.name), &node});
        }
    }
    return fields;
}

FieldTexts FieldFormatter::format(const ctf::Event& event) {
    std::optional<std::vector<ShownField>>& fields = element(fields_, event.layout->number);
    if (!fields) fields = shown_fields(*event.layout);
    FieldTexts texts{event.layout};
    std::string& text = texts.values;
    for (const ShownField& field : *fields) {
        limit_ = std::max(capacity, text.size() + least_value_capacity);
        add(event.field(*field.node), text);
        if (text.size() > limit_) {
            text.resize(limit_);
            text += "… (too long for the page)";
        }
        text += '\0';
    }
    return texts;
}

void FieldFormatter::add(const ctf::Field& field, std::string& text) {
    // One byte more than fits tells format() that the value was cut.
    const size_t room = limit_ + 1 - std::min(text.size(), limit_);
    char digits[io::longest_number];
    switch (field.kind()) {
        case Kind::integer:
        case Kind::bit_array: return add_integer(field, text);
        case Kind::boolean: text += field.bits() != 0 ? "true" : "false"; break;
        case Kind::real: {
            const char* const end = io::write_json_real(digits, field.real(), field.type().bits == 32);
            // JSON has its infinities and NaN in quotes.
            const int quotes = digits[0] == '"' ? 1 : 0;
            text.append(digits + quotes, static_cast<size_t>(end - digits - 2 * quotes));
            break;
        }
        case Kind::string: text.append("\"").append(field.text(scratch_).substr(0, room)).append("\""); break;
        case Kind::blob:
            text += '<';
            for (const char byte : field.bytes().substr(0, room))
                text += fmt::format("{}{:02x}", text.back() == '<' ? "" : " ", static_cast<uint8_t>(byte));
            text += '>';
            break;
        case Kind::variant:
        case Kind::optional:
            if (const ctf::Field chosen = field.chosen()) return add(chosen, text);
            text += "none";
            break;
        case Kind::structure:
        case Kind::array: return add_compound(field, text);
    }
}

void FieldFormatter::add_integer(const ctf::Field& field, std::string& text) {
    const ctf::FieldClass& type = field.type();
    const size_t start = text.size();
    for (const ctf::Mapping& mapping : type.mappings) {
        if (!ctf::applies(mapping, field.kind(), field.integer())) continue;
        text.append(text.size() > start ? ", " : "").append(mapping.label, 0, mapping.label.find('\0'));
    }
    const bool has_labels = text.size() > start;
    const unsigned base = field.kind() == Kind::integer ? type.base : 16;
    char digits[io::longest_number];
    char* const end = base != 10
                          ? io::write_in_base(digits, field.integer(), base, 64U - field.node().spare_bits)
                      : type.is_signed ? io::write_signed(digits, field.signed_value())
                                       : io::write_decimal(digits, field.bits());
    if (has_labels) text += " (";
    text.append(digits, end);
    if (has_labels) text += ')';
}

void FieldFormatter::add_compound(const ctf::Field& field, std::string& text) {
    if (field.kind() == Kind::array) {
        text += '[';
        for (uint64_t index = 0; index < field.size() && text.size() <= limit_; ++index) {
            if (index > 0) text += ", ";
            add(field.element(index), text);
        }
        text += ']';
        return;
    }
    std::string_view separator = " ";
    text += '{';
    for (const ctf::Node& member : field.node().children) {
        if (member.is_internal) continue;
        text.append(std::exchange(separator, ", "));
        text.append(member.name.substr(0, member.name.find('\0'))).append(" = ");
        add(field.member(member), text);
    }
    text += " }";
}

}  // namespace furrow::analysis
