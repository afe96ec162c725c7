#include "patching/passing.hpp"

#include <dwarf.h>

#include <algorithm>
#include <bit>
#include <string_view>

#include "symbols/dwarf_entries.hpp"

namespace furrow::patching {
namespace {

using shm::hooks::Operand;
using symbols::number_of;

constexpr uint8_t integer_registers[] = {7, 6, 2, 1, 8, 9};
constexpr unsigned vector_registers = 8;
constexpr uint64_t largest_in_registers = 16;
/// Limits the work for one type, whose description may go round in circles.
constexpr unsigned most_members = 10000;

uint64_t size_of(Dwarf_Die type) {
    Dwarf_Word size = 0;
    return dwarf_aggregate_size(&type, &size) == 0 ? size : 0;
}

bool is_record(Dwarf_Die type) {
    const int tag = dwarf_tag(&type);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/// The ABI's classes of the words of one value.
class Classes {
public:
    explicit Classes(Dwarf_Die type) : size(size_of(type)) { add(type, 0, 0); }

    bool is_in_memory() const { return !is_by_reference && size > largest_in_registers; }
    unsigned integer_count() const { return is_by_reference ? 1 : std::popcount(integer_words_); }
    unsigned vector_count() const {
        return is_by_reference ? 0 : std::popcount(vector_words_ & ~integer_words_);
    }

    uint64_t size;
    bool is_certain = true;
    /// A class that is not trivial for the purposes of calls.
    bool is_by_reference = false;

private:
    void add(Dwarf_Die type, uint64_t offset, unsigned depth) {
        const std::optional<Operand> scalar = scalar_of(type);
        if (++visited_ > most_members || depth > symbols::deepest_nesting) {
            is_certain = false;
            return;
        }
        if (scalar) {
            is_certain = is_certain && offset % scalar->size == 0;
            if (offset < largest_in_registers)
                (scalar->type == Operand::real ? vector_words_ : integer_words_) |= 1U << (offset / 8);
        } else if (is_record(type) && dwarf_hasattr(&type, DW_AT_declaration) == 0) {
            add_members(type, offset, depth);
        } else if (const char* name = symbols::text_of(type, DW_AT_name);
                   name != nullptr && std::string_view(name).starts_with("basic_string<")) {
            // clang leaves its description to the C++ library.
            is_by_reference = true;
        } else if (const std::optional<Dwarf_Die> element =
                       dwarf_tag(&type) == DW_TAG_array_type ? type_of(type) : std::nullopt;
                   element && size_of(*element) != 0 && dwarf_hasattr(&type, DW_AT_GNU_vector) == 0) {
            for (uint64_t at = 0; at < std::min(size_of(type), largest_in_registers); at += size_of(*element))
                add(*element, offset + at, depth + 1);
        } else {
            is_certain = false;
        }
    }

    void add_members(Dwarf_Die record, uint64_t offset, unsigned depth) {
        const uint64_t convention = number_of(record, DW_AT_calling_convention);
        is_by_reference = is_by_reference || convention == DW_CC_pass_by_reference;
        is_certain = is_certain && number_of(record, DW_AT_alignment) <= 8;
        symbols::for_each_child(record, [&](Dwarf_Die& child) {
            const int tag = dwarf_tag(&child);
            const std::optional<Dwarf_Die> type = type_of(child);
            if (dwarf_hasattr(&child, DW_AT_virtuality) != 0 ||
                (tag == DW_TAG_subprogram && convention == 0 && is_users_copy_or_destructor(child, record)))
                is_by_reference = true;
            if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) && type &&
                dwarf_hasattr(&child, DW_AT_declaration) == 0)
                add(*type,
                    offset + number_of(child, DW_AT_data_member_location) +
                        number_of(child, DW_AT_data_bit_offset) / 64 * 8,
                    depth + 1);
            return visited_ <= most_members;
        });
    }

    /// GCC does not say how a class is passed.
    static bool is_users_copy_or_destructor(Dwarf_Die function, Dwarf_Die record) {
        const char* name = symbols::text_of(function, DW_AT_name);
        const char* record_name = symbols::text_of(record, DW_AT_name);
        if (name == nullptr || record_name == nullptr || dwarf_hasattr(&function, DW_AT_artificial) != 0 ||
            number_of(function, DW_AT_defaulted) == DW_DEFAULTED_in_class ||
            dwarf_hasattr(&function, DW_AT_deleted) != 0)
            return false;
        if (name[0] == '~') return true;
        const std::string_view with_arguments = record_name;
        unsigned parameters = 0;
        bool takes_own_kind = false;
        symbols::for_each_child(function, [&](Dwarf_Die& child) {
            std::optional<Dwarf_Die> type =
                dwarf_tag(&child) == DW_TAG_formal_parameter ? type_of(child) : std::nullopt;
            if (!type || ++parameters != 2 || dwarf_tag(&*type) == DW_TAG_pointer_type || is_record(*type))
                return true;
            type = type_of(*type);
            takes_own_kind = type && type->addr == record.addr;
            return true;
        });
        return name == with_arguments.substr(0, with_arguments.find('<')) && parameters == 2 &&
               takes_own_kind;
    }

    unsigned visited_ = 0;
    unsigned integer_words_ = 0;
    unsigned vector_words_ = 0;
};

}  // namespace

std::optional<Dwarf_Die> type_of(Dwarf_Die entry) {
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) == nullptr ||
        dwarf_peel_type(&type, &type) != 0)
        return std::nullopt;
    return type;
}

std::optional<Operand> scalar_of(Dwarf_Die type) {
    const int tag = dwarf_tag(&type);
    if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type) {
        const std::optional<Dwarf_Die> pointee = tag == DW_TAG_pointer_type ? type_of(type) : std::nullopt;
        const char* name = pointee ? symbols::text_of(*pointee, DW_AT_name) : nullptr;
        const bool is_text = name != nullptr && std::string_view(name) == "char" && size_of(*pointee) == 1;
        return Operand{.type = is_text ? Operand::string : Operand::pointer};
    }
    const uint64_t size = size_of(type);
    const Dwarf_Die base = tag == DW_TAG_enumeration_type ? type_of(type).value_or(type) : type;
    const uint64_t encoding = number_of(base, DW_AT_encoding);
    if ((tag != DW_TAG_base_type && tag != DW_TAG_enumeration_type) || !std::has_single_bit(size) ||
        size > 8 || encoding == DW_ATE_complex_float || encoding == DW_ATE_decimal_float ||
        (encoding == DW_ATE_float && size < 4))
        return std::nullopt;
    return Operand{.type = encoding == DW_ATE_float ? Operand::real
                           : encoding == DW_ATE_signed || encoding == DW_ATE_signed_char
                               ? Operand::signed_integer
                               : Operand::unsigned_integer,
                   .size = static_cast<uint8_t>(size)};
}

ArgumentPlaces::ArgumentPlaces(const std::optional<Dwarf_Die>& result_type) {
    if (!result_type) return;
    const Classes classes(*result_type);
    if (is_record(*result_type) && !classes.is_by_reference) is_certain_ = classes.is_certain;
    if (is_record(*result_type) && (classes.is_by_reference || classes.is_in_memory())) integers_ = 1;
}

std::optional<Operand> ArgumentPlaces::place_next(Dwarf_Die type) {
    const Classes classes(type);
    is_certain_ = is_certain_ && (classes.is_certain || classes.is_by_reference);
    if (!is_certain_) return std::nullopt;
    const std::optional<Operand> scalar = scalar_of(type);
    Operand operand = scalar.value_or(Operand{});
    if (classes.is_in_memory() || integers_ + classes.integer_count() > std::size(integer_registers) ||
        vectors_ + classes.vector_count() > vector_registers) {
        operand.place = Operand::in_memory;
        operand.base = Operand::stack_pointer;
        // The return address comes first.
        operand.number = static_cast<int64_t>(8 + stack_);
        stack_ += classes.is_by_reference ? 8 : (classes.size + 7) / 8 * 8;
    } else {
        if (scalar) {
            operand.place = operand.type == Operand::real ? Operand::in_vector : Operand::in_register;
            operand.base =
                operand.type == Operand::real ? static_cast<uint8_t>(vectors_) : integer_registers[integers_];
        }
        integers_ += classes.integer_count();
        vectors_ += classes.vector_count();
    }
    return scalar ? std::optional(operand) : std::nullopt;
}

}  // namespace furrow::patching
