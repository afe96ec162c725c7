#include "triggers/captures.hpp"

#include <fmt/core.h>

#include "os/error.hpp"
#include "session/model/contexts.hpp"
#include "session/model/names.hpp"
#include "text/printable.hpp"

namespace furrow::triggers {
namespace {

/// Keeps a notification small beside the file that holds it.
constexpr size_t longest_value = 16384;

/// Empty unless it is a number.
std::string spell_number(const ctf::Field& field) {
    if (field.kind() == ctf::Kind::real) return fmt::format("{}", field.real());
    if (field.kind() != ctf::Kind::integer) return "";
    return field.type().is_signed ? std::to_string(field.signed_value()) : std::to_string(field.bits());
}

Capture::Type type_of(const ctf::Field& field) {
    if (field.kind() == ctf::Kind::real) return Capture::Type::real;
    if (field.type().mappings.empty())
        return field.type().is_signed ? Capture::Type::signed_integer : Capture::Type::unsigned_integer;
    return field.type().is_signed ? Capture::Type::signed_label : Capture::Type::unsigned_label;
}

ctf::Field follow(ctf::Field field, const filter::FieldPath::Part& part) {
    if (!field) return {};
    if (!part.member.empty()) return field.member(part.member);
    return field.kind() == ctf::Kind::array && part.index < field.size() ? field.element(part.index)
                                                                         : ctf::Field();
}

}  // namespace

CaptureDescriptor::CaptureDescriptor(const std::string& text) : text_(text) {
    const filter::Expression expression = filter::parse(text);
    if (expression.kind != filter::Expression::Kind::field)
        throw UsageError("--capture: " + text::in_quotes(text) +
                         " is not a field, such as size or $ctx.vtid");
    path_ = expression.field;
    if (path_.scope == filter::Scope::payload) return;
    context_ = path_.scope == filter::Scope::context ? path_.name : "$app." + path_.name;
    try {
        session::parse_context(context_);
    } catch (const UsageError& error) {
        mistake_ = error.what();
    }
}

Capture CaptureDescriptor::take_from(const ctf::Event& event) const {
    ctf::Field field = context_.empty() ? follow(event.payload(), {path_.name})
                                        : follow(event.common_context(), {session::as_identifier(context_)});
    for (const filter::FieldPath::Part& part : path_.parts) field = follow(field, part);
    field = field.unwrapped();
    if (!field) return {text_};
    if (std::string scratch; field.kind() == ctf::Kind::string)
        return {text_, Capture::Form::text, std::string(field.text(scratch).substr(0, longest_value))};
    if (field.kind() != ctf::Kind::array) {
        std::string number = spell_number(field);
        return {text_, number.empty() ? Capture::Form::absent : Capture::Form::number, number,
                type_of(field)};
    }
    Capture capture{text_, Capture::Form::numbers};
    if (field.size() != 0) capture.type = type_of(field.element(0));
    for (uint64_t index = 0; index < field.size() && capture.value.size() < longest_value; ++index)
        capture.value += (index == 0 ? "" : ", ") + spell_number(field.element(index));
    return capture;
}

}  // namespace furrow::triggers
