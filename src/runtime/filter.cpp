#include "runtime/filter.hpp"

#include <furrow/detail/serialize.h>

#include "runtime/facts.hpp"

namespace furrow::runtime {
namespace {

using filter::Value;
using Source = shm::Operand::Source;

/// From the low bytes of `bits`, which are as the trace would hold them.
Value number_from(const shm::Operand& type, uint64_t bits) noexcept {
    if ((type.flags & FURROW_FIELD_REAL) != 0) {
        return Value::of_real(type.number_size == sizeof(float)
                                  ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                  : std::bit_cast<double>(bits));
    }
    const unsigned unused_bits = 64U - 8U * type.number_size;
    bits = (type.flags & FURROW_FIELD_BIG_ENDIAN) != 0 ? __builtin_bswap64(bits) : bits << unused_bits;
    return (type.flags & FURROW_FIELD_SIGNED) != 0
               ? Value::of_signed(static_cast<int64_t>(bits) >> unused_bits)
               : Value::of_unsigned(bits >> unused_bits);
}

Value text_from(const char* first, size_t most) noexcept {
    return Value::of_text({first, first == nullptr ? 0 : strnlen(first, most)});
}

Value element_of(const shm::Operand& operand, furrow_value array) noexcept {
    if (operand.index >= array.count) return Value::absent();
    uint64_t bits = 0;
    if (array.bits != 0)
        std::memcpy(&bits, furrow_address(array) + operand.index * operand.number_size, operand.number_size);
    return number_from(operand, bits);
}

Value application_value(ThreadState& thread, const ApplicationName& name) noexcept {
    const furrow_context_value value = read_application_context(thread, name);
    switch (value.type) {
        case FURROW_CONTEXT_NONE: return Value::absent();
        case FURROW_CONTEXT_REAL: return Value::of_real(std::bit_cast<double>(value.bits));
        case FURROW_CONTEXT_STRING: return Value::of_text(reinterpret_cast<const char*>(value.bits));
        default: return Value::of_unsigned(value.bits);
    }
}

}  // namespace

bool Filter::bind(std::string_view bytecode, const shm::Blob& description) noexcept {
    if (!bytecode_.append(bytecode)) return false;
    const std::optional<filter::Program> program = filter::Program::check(text_of(bytecode_));
    if (!program) return false;
    program_ = *program;
    for (size_t number = 0; number < program_.reference_count(); ++number) {
        std::optional<shm::Operand> operand = shm::find_operand(description, program_, number);
        if (operand && operand->source == Source::application) {
            operand->field = static_cast<uint32_t>(application_names_.size());
            if (!application_names_.push(ApplicationName::of(program_.reference(number).name))) return false;
        }
        if (!operand || !operands_.push(*operand)) return false;
    }
    return true;
}

Value Filter::load(const shm::Operand& operand, furrow_value* values, const Origin& origin) const noexcept {
    if (operand.source == Source::application)
        return application_value(origin.thread, application_names_[operand.field]);
    if (operand.source == Source::context) {
        const auto kind = static_cast<shm::ContextKind>(operand.field);
        return kind == shm::ContextKind::procname ? Value::of_text(name_of(origin.thread))
                                                  : Value::of_unsigned(context_number(origin, kind));
    }
    furrow_value& value = values[operand.field];
    switch (operand.source) {
        case Source::string:
            if (value.count != FURROW_UNMEASURED) return text_from(furrow_address(value), value.count);
            value.count = std::strlen(furrow_address(value));
            return Value::of_text({furrow_address(value), value.count});
        case Source::text: return text_from(furrow_address(value), value.count);
        case Source::element: return element_of(operand, value);
        case Source::count: return Value::of_unsigned(value.count);
        default:
            return number_from(operand, furrow_narrowed({nullptr, FURROW_SHAPE_NUMBER, operand.number_size,
                                                         operand.flags, 0, nullptr},
                                                        value.bits));
    }
}

}  // namespace furrow::runtime
