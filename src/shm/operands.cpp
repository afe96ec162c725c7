#include "shm/operands.hpp"

#include <furrow/detail/abi.h>

#include "shm/context_types.hpp"

namespace furrow::shm {
namespace {

using Source = Operand::Source;

/// Walks an event's fields, in which a structure's members follow it.
class FieldSearch {
public:
    explicit FieldSearch(const Blob& description) noexcept
        : description_(description), fields_(description[description.root<EventEntry>().fields]) {}

    /// Looks among the next `count` fields of the current level, and stops at the one that it finds.
    bool find(std::string_view name, uint64_t count) noexcept {
        for (; count > 0 && next_ < fields_.size(); --count, pass_over()) {
            const std::string_view own = description_[field().name];
            is_count_ = field().shape == FURROW_SHAPE_SEQUENCE && names_count_of(name, own);
            if (own == name || is_count_) return true;
        }
        return false;
    }

    bool find_member(std::string_view name) noexcept {
        return field().shape == FURROW_SHAPE_STRUCTURE && find(name, fields_[next_++].length);
    }

    FieldEntry field() const noexcept { return fields_[next_]; }
    bool is_count() const noexcept { return is_count_; }
    Operand operand(Source source, uint64_t index = 0) const noexcept {
        return {source, field().number_size, field().flags, values_, index};
    }

private:
    /// A trace gives the length of the sequence `x` as `_x_length`.
    static bool names_count_of(std::string_view name, std::string_view sequence) noexcept {
        constexpr std::string_view suffix = "_length";
        if (name.size() != 1 + sequence.size() + suffix.size() || name[0] != '_') return false;
        name.remove_prefix(1);
        return name.starts_with(sequence) && name.ends_with(suffix);
    }

    void pass_over() noexcept {
        for (uint64_t left = 1; left > 0 && next_ < fields_.size(); --left, ++next_) {
            if (field().shape == FURROW_SHAPE_STRUCTURE) {
                left += field().length;
            } else {
                ++values_;
            }
        }
    }

    const Blob& description_;
    Items<FieldEntry> fields_;
    size_t next_ = 0;
    uint32_t values_ = 0;
    bool is_count_ = false;
};

std::optional<Operand> find_in_payload(const Blob& description, const filter::Program& program,
                                       const filter::Reference& reference) noexcept {
    FieldSearch search(description);
    if (!search.find(reference.name, UINT64_MAX)) return std::nullopt;
    uint32_t step = 0;
    for (; step < reference.step_count && !program.step(reference, step).member.empty(); ++step) {
        if (!search.find_member(program.step(reference, step).member)) return std::nullopt;
    }
    const FieldEntry field = search.field();
    const bool has_elements = field.shape == FURROW_SHAPE_ARRAY || field.shape == FURROW_SHAPE_SEQUENCE;
    if (step < reference.step_count) {
        if (!has_elements || search.is_count() || step + 1 < reference.step_count) return std::nullopt;
        return search.operand(Source::element, program.step(reference, step).index);
    }
    if (search.is_count()) return search.operand(Source::count);
    if (field.shape == FURROW_SHAPE_STRING) return search.operand(Source::string);
    if (has_elements && (field.flags & FURROW_FIELD_TEXT) != 0) return search.operand(Source::text);
    if (field.shape != FURROW_SHAPE_NUMBER) return std::nullopt;
    const bool is_plain = (field.flags & (FURROW_FIELD_REAL | FURROW_FIELD_BIG_ENDIAN)) == 0;
    return search.operand(is_plain ? Source::integer : Source::other_number);
}

}  // namespace

std::optional<Operand> find_operand(const Blob& description, const filter::Program& program,
                                    size_t reference_number) noexcept {
    const filter::Reference reference = program.reference(reference_number);
    if (reference.scope == filter::Scope::payload) return find_in_payload(description, program, reference);
    if (reference.step_count > 0) return std::nullopt;
    if (reference.scope == filter::Scope::application) return Operand{.source = Source::application};
    const ContextType* type = find_context(reference.name);
    if (type == nullptr) return std::nullopt;
    return Operand{.source = Source::context, .field = static_cast<uint32_t>(type->kind)};
}

}  // namespace furrow::shm
