#include "ctf/reader/selection.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "filter/compiler.hpp"
#include "os/error.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::ctf {
namespace {

using filter::Value;

bool matches_any(const std::vector<std::string>& patterns, std::string_view name) {
    return std::any_of(patterns.begin(), patterns.end(),
                       [&](const std::string& pattern) { return filter::matches_wildcard(pattern, name); });
}

/// Tracers write an underscore for each character that TSDL does not allow in a name, and so must a filter.
const Node* find_alike(const Node& structure, std::string_view name) {
    if (const Node* exact = find_member(structure, name)) return exact;
    const auto plain = [](unsigned char letter) {
        return letter < 128 && std::isalnum(letter) != 0 ? letter : '_';
    };
    for (const Node& child : structure.children) {
        const bool is_alike = std::equal(child.name.begin(), child.name.end(), name.begin(), name.end(),
                                         [&](char left, char right) { return plain(left) == plain(right); });
        if (is_alike && structure.kind == Kind::structure) return &child;
    }
    return nullptr;
}

/// The innermost first.
std::vector<const Node*> scopes_of(const EventLayout& layout, filter::Scope scope) {
    if (scope == filter::Scope::payload) return {&layout.payload};
    return {&layout.specific_context, &layout.common_context, &layout.stream->packet_context};
}

[[gnu::always_inline]] inline Value value_of(const Field& field, std::string& scratch) {
    if (field.kind() == Kind::integer) return Value::of_unsigned(field.integer());
    if (field.kind() == Kind::string) return Value::of_text(field.text(scratch));
    if (field.kind() == Kind::real) return Value::of_real(field.real());
    if (field.kind() == Kind::boolean) return Value::of_unsigned(field.bits() != 0 ? 1 : 0);
    return field.kind() == Kind::bit_array ? Value::of_unsigned(field.bits()) : Value::absent();
}

}  // namespace

bool Selection::wants_name(std::string_view name) const {
    return (patterns.empty() || matches_any(patterns, name)) && !matches_any(exclusions, name);
}

Selector::Selector(const Selection& selection)
    : selection_(selection),
      range_(selection.range),
      accepts_all_(selection.patterns.empty() && selection.exclusions.empty() && selection.filter.empty()) {
    if (selection.filter.empty()) return;
    const std::optional<filter::Program> program = filter::Program::check(selection.filter);
    if (!program) throw Error("the filter has not been compiled");
    program_ = *program;
    scratch_.resize(program_.reference_count());
}

std::optional<Selector::Access> Selector::bind(const EventLayout& layout,
                                               const filter::Reference& reference) const {
    const std::string name =
        (reference.scope == filter::Scope::application ? "$app." : "") + std::string(reference.name);
    for (const Node* scope : scopes_of(layout, reference.scope)) {
        Access access{find_alike(*scope, name), scope == &layout.stream->packet_context};
        if (access.node == nullptr) continue;
        for (; access.steps_taken < reference.step_count && access.node->kind == Kind::structure;
             ++access.steps_taken) {
            access.node = find_alike(*access.node, program_.step(reference, access.steps_taken).member);
            if (access.node == nullptr) return std::nullopt;
        }
        const bool has_arrived = access.steps_taken == reference.step_count;
        if (!has_arrived && access.node->kind <= Kind::real) return std::nullopt;
        access.is_direct = has_arrived && access.node->kind <= Kind::string;
        return access;
    }
    return std::nullopt;
}

std::optional<Selector::Binding> Selector::bind(const EventLayout& layout) const {
    if (!selection_.wants_name(layout.type->name)) return std::nullopt;
    Binding binding{.needs_registers = !selection_.filter.empty() && !program_.has_only_tests()};
    std::vector<const Node*> fields;
    for (size_t number = 0; number < program_.reference_count(); ++number) {
        const std::optional<Access> access = bind(layout, program_.reference(number));
        if (!access) return std::nullopt;
        binding.accesses.push_back(*access);
        fields.push_back(access->is_direct && !access->is_in_packet ? access->node : nullptr);
    }
    binding.prefilter =
        program_.has_only_tests() ? Prefilter(program_, fields) : Prefilter(Prefilter::Verdict::accept);
    return binding;
}

Value Selector::follow(Field field, size_t number, size_t step) {
    const filter::Reference reference = program_.reference(number);
    for (; (field = field.unwrapped()); ++step) {
        if (step == reference.step_count) return value_of(field, scratch_[number]);
        const auto [member, index] = program_.step(reference, step);
        if (!member.empty()) {
            const Node* inner = find_alike(field.node(), member);
            field = inner == nullptr ? Field() : field.member(*inner);
        } else if (field.kind() == Kind::array && index < field.size()) {
            field = field.element(index);
        } else {
            const bool is_byte =
                (field.kind() == Kind::string || field.kind() == Kind::blob) && index < field.size();
            if (!is_byte || step + 1 != reference.step_count) break;
            return Value::of_unsigned(static_cast<unsigned char>(field.bytes()[index]));
        }
    }
    return Value::absent();
}

void Selector::turn_to(const EventLayout& layout) {
    binding_ = &bindings_.get(layout, [&] { return bind(layout).value_or(Binding{}); });
    serial_ = layout.serial;
}

[[gnu::always_inline]] inline Value Selector::load(const Event& event, size_t number) {
    const Access& access = binding_->accesses[number];
    const Field field = access.is_in_packet ? event.packet_field(*access.node) : event.field(*access.node);
    return access.is_direct ? value_of(field, scratch_[number]) : follow(field, number, access.steps_taken);
}

bool Selector::evaluate(const Event& event) {
    return program_.evaluate([&](size_t reference) { return load(event, reference); });
}

unsigned Selector::run_test(const Event& event, unsigned number) {
    return program_.run_test(number, [&](size_t reference) { return load(event, reference); });
}

std::vector<std::string> Selector::find_misspellings(const std::vector<const EventLayout*>& classes) const {
    std::vector<std::string> warnings;
    std::vector<std::string> names;
    std::vector<const EventLayout*> wanted;
    for (const EventLayout* layout : classes) {
        names.push_back(layout->type->name);
        if (selection_.wants_name(layout->type->name)) wanted.push_back(layout);
    }
    for (const std::string& pattern : selection_.patterns) {
        if (std::any_of(names.begin(), names.end(),
                        [&](const std::string& name) { return filter::matches_wildcard(pattern, name); }))
            continue;
        warnings.push_back("no event's name matches " + text::in_quotes(pattern) +
                           text::suggestion(pattern, names));
    }
    for (size_t number = 0; number < program_.reference_count() && !wanted.empty(); ++number) {
        const filter::Reference reference = program_.reference(number);
        if (std::any_of(wanted.begin(), wanted.end(),
                        [&](const EventLayout* layout) { return bind(*layout, reference).has_value(); }))
            continue;
        std::set<std::string> fields;
        for (const EventLayout* layout : wanted) {
            for (const Node& field : layout->payload.children) fields.emplace(field.name);
            for (const Node* scope : scopes_of(*layout, filter::Scope::context)) {
                for (const Node& field : scope->children) fields.insert("$ctx." + std::string(field.name));
            }
        }
        const std::string typed = filter::spell(program_, reference);
        warnings.push_back("no event has the field " + text::in_quotes(typed) + ", so the filter keeps none" +
                           text::suggestion(typed, std::vector(fields.begin(), fields.end())));
    }
    if (warnings.empty() && !wanted.empty() &&
        std::ranges::none_of(wanted, [&](const EventLayout* layout) { return bind(*layout).has_value(); }))
        warnings.emplace_back("no one event has all the fields of the filter, so it keeps none");
    return warnings;
}

}  // namespace furrow::ctf
