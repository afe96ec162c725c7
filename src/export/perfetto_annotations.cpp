#include "export/perfetto_annotations.hpp"

#include <fmt/core.h>

#include "io/formatting.hpp"

namespace furrow::exports::perfetto {
namespace {

// Perfetto takes no packet of 256 MiB.
constexpr size_t max_elements = 1 << 16;
constexpr size_t longest_text = 16 << 20;

}  // namespace

void Annotator::annotate(protozero::pbf_builder<TrackEvent>& target, const ctf::Event& event) {
    capacity_ = max_elements;
    for (const view::NamedField& field :
         fields_.get(*event.layout, [&] { return annotated_fields(*event.layout); })) {
        Annotation annotation(target, TrackEvent::debug_annotations);
        add_name(annotation, field.name);
        add_value(annotation, event.field(*field.node));
    }
}

void Annotator::annotate(protozero::pbf_builder<TrackEvent>& target, std::string_view name, uint64_t value) {
    Annotation annotation(target, TrackEvent::debug_annotations);
    add_name(annotation, name);
    annotation.add_uint64(DebugAnnotation::uint_value, value);
}

void Annotator::add_name(Annotation& target, std::string_view name) {
    target.add_uint64(DebugAnnotation::name_iid, interner_.id_of(InternedData::debug_annotation_names, name));
}

void Annotator::add_text(Annotation& target, std::string_view text) {
    const std::string_view valid = as_utf8(text.substr(0, longest_text), scratch_);
    target.add_string(DebugAnnotation::string_value, valid.data(), valid.size());
}

void Annotator::add_integer(Annotation& target, const ctf::Field& field) {
    const ctf::FieldClass& type = field.type();
    const uint64_t value = field.integer();
    std::string labels;
    for (const ctf::Mapping& mapping : type.mappings)
        if (ctf::applies(mapping, field.kind(), value))
            labels += (labels.empty() ? "" : ", ") + mapping.label;
    if (!labels.empty() && type.is_signed)
        add_text(target, fmt::format("{} ({})", labels, field.signed_value()));
    else if (!labels.empty())
        add_text(target, fmt::format("{} ({})", labels, value));
    else if (type.is_signed)
        target.add_int64(DebugAnnotation::int_value, field.signed_value());
    else
        target.add_uint64(type.base == 16 ? DebugAnnotation::pointer_value : DebugAnnotation::uint_value,
                          value);
}

void Annotator::add_value(Annotation& target, const ctf::Field& field) {
    switch (field.kind()) {
        case ctf::Kind::integer:
        case ctf::Kind::bit_array: return add_integer(target, field);
        case ctf::Kind::boolean: return target.add_bool(DebugAnnotation::bool_value, field.bits() != 0);
        case ctf::Kind::real: return target.add_double(DebugAnnotation::double_value, field.real());
        case ctf::Kind::string: return add_text(target, field.text(decoded_));
        case ctf::Kind::blob: {
            const std::string_view bytes = field.bytes().substr(0, longest_text / 2);
            decoded_.resize(io::string_growth * bytes.size() + io::ByteBuffer::slack);
            return add_text(target, {decoded_.data(), io::write_bytes(decoded_.data(), bytes, 0)});
        }
        case ctf::Kind::structure:
            if (field.node().children.empty()) add_text(target, "{}");
            for (const ctf::Node& member : field.node().children) {
                Annotation entry(target, DebugAnnotation::dict_entries);
                add_name(entry, member.name);
                add_value(entry, field.member(member));
            }
            return;
        case ctf::Kind::array:
            if (field.size() == 0) add_text(target, "[]");
            for (uint64_t index = 0; index < field.size(); ++index) {
                Annotation element(target, DebugAnnotation::array_values);
                if (capacity_ == 0)
                    return add_text(element, fmt::format("and {} more", field.size() - index));
                --capacity_;
                add_value(element, field.element(index));
            }
            return;
        case ctf::Kind::variant:
        case ctf::Kind::optional: {
            const ctf::Field chosen = field.chosen();
            return chosen ? add_value(target, chosen) : add_text(target, "none");
        }
    }
}

}  // namespace furrow::exports::perfetto
