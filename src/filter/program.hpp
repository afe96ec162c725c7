#pragma once

#include <cstddef>
#include <cstring>
#include <optional>
#include <string_view>

#include "filter/bytecode.hpp"
#include "filter/value.hpp"
#include "filter/wildcard.hpp"

// Checks and runs a compiled filter. This also runs in traced programs and in their signal handlers: it
// allocates nothing, throws nothing, does not recurse and needs libc alone.
namespace furrow::filter {

enum class Scope : uint8_t {
    payload,      ///< name
    context,      ///< $ctx.name
    application,  ///< $app.provider:name, whose name is "provider:name"
};

/// `.member`, or `[index]` if `member` is empty.
struct Step {
    std::string_view member;
    uint64_t index;
};

/// A field that the filter uses. Equal references share one number.
struct Reference {
    Scope scope;
    std::string_view name;
    /// For Program::step().
    uint32_t first_step;
    uint32_t step_count;
};

/// A view of bytes that have passed the check. They must outlive it and not change: copy them out of
/// shared memory first.
///
/// To apply it to a kind of event, look up every reference once. If one does not exist, the filter is
/// false for all such events, whichever branch it is in.
class Program {
public:
    /// Accepts everything.
    constexpr Program() noexcept = default;
    static constexpr Program rejecting() noexcept {
        Program program;
        program.entry_ = bytecode::reject;
        return program;
    }

    /// Nothing unless `bytes` is a well-formed program, whoever wrote it.
    static std::optional<Program> check(std::string_view bytes) noexcept {
        if (bytes.size() < sizeof(bytecode::Header)) return std::nullopt;
        const auto header = read<bytecode::Header>(bytes.data(), 0);
        const uint64_t references = sizeof header + uint64_t{header.instruction_count} * sizeof(Instruction);
        const uint64_t steps =
            references + uint64_t{header.reference_count} * sizeof(bytecode::StoredReference);
        const uint64_t text = steps + uint64_t{header.step_count} * sizeof(bytecode::StoredStep);
        if (header.magic != bytecode::magic || text + header.text_size != bytes.size()) return std::nullopt;
        if (header.instruction_count == 0 || header.instruction_count > bytecode::reject) return std::nullopt;

        Program program;
        program.instructions_ = bytes.data() + sizeof header;
        program.references_ = bytes.data() + references;
        program.steps_ = bytes.data() + steps;
        program.text_ = bytes.data() + text;
        program.reference_count_ = header.reference_count;
        program.instruction_count_ = static_cast<uint16_t>(header.instruction_count);
        program.entry_ = 0;
        if (!program.check_tables(header) || !program.check_instructions(header)) return std::nullopt;
        return program;
    }

    size_t reference_count() const noexcept { return reference_count_; }

    Reference reference(size_t number) const noexcept {
        const auto stored = read<bytecode::StoredReference>(references_, number);
        return {static_cast<Scope>(stored.scope), text(stored.name), stored.first_step, stored.step_count};
    }

    Step step(const Reference& reference, size_t number) const noexcept {
        const auto stored = read<bytecode::StoredStep>(steps_, reference.first_step + number);
        return {text(stored.member), stored.index};
    }

    /// `load(number)` gives the Value of a reference. It is called only for those that decide the result.
    template <typename Load>
    [[gnu::always_inline]] bool evaluate(Load&& load) const noexcept {
        if (registers_used_ != 0) return evaluate_with_registers(load);
        unsigned next = entry_;
        while (next < bytecode::reject) next = test(next, load);
        return next == bytecode::accept;
    }

    // For a caller that knows the fields' types, and runs the tests that it can in a faster way of its own.
    bool has_only_tests() const noexcept { return instruction_count_ > 0 && registers_used_ == 0; }
    unsigned instruction_count() const noexcept { return instruction_count_; }
    bytecode::Instruction instruction(unsigned number) const noexcept {
        return read<Instruction>(instructions_, number);
    }
    std::string_view text_constant(const bytecode::Instruction& instruction) const noexcept {
        return text(std::bit_cast<bytecode::Text>(instruction.constant));
    }
    /// Runs one test and gives its successor.
    template <typename Load>
    unsigned run_test(unsigned number, Load&& load) const noexcept {
        return test(number, load);
    }

private:
    using Instruction = bytecode::Instruction;
    using Operation = bytecode::Operation;

    template <typename Entry>
    static Entry read(const char* table, size_t number) noexcept {
        Entry entry;
        std::memcpy(&entry, table + number * sizeof entry, sizeof entry);
        return entry;
    }

    std::string_view text(bytecode::Text stored) const noexcept {
        return {text_ + stored.offset, stored.size};
    }

    static bool fits(bytecode::Text text, const bytecode::Header& header) noexcept {
        return uint64_t{text.offset} + text.size <= header.text_size;
    }

    bool check_tables(const bytecode::Header& header) const noexcept {
        for (size_t number = 0; number < header.reference_count; ++number) {
            const auto stored = read<bytecode::StoredReference>(references_, number);
            if (stored.scope > uint32_t(Scope::application) || !fits(stored.name, header)) return false;
            if (uint64_t{stored.first_step} + stored.step_count > header.step_count) return false;
        }
        for (size_t number = 0; number < header.step_count; ++number) {
            if (!fits(read<bytecode::StoredStep>(steps_, number).member, header)) return false;
        }
        return true;
    }

    bool check_instructions(const bytecode::Header& header) noexcept {
        for (unsigned number = 0; number < header.instruction_count; ++number) {
            const auto instruction = read<Instruction>(instructions_, number);
            const Operation operation = instruction.operation;
            const auto leads_on = [&](unsigned next) {
                return next >= bytecode::reject || (next > number && next < header.instruction_count);
            };
            if (operation > Operation::bit_or) return false;
            if (!leads_on(instruction.if_true) || !leads_on(instruction.if_false)) return false;
            const bool is_test = operation < Operation::compare;
            if ((is_test || operation == Operation::load) && instruction.operand >= reference_count_)
                return false;
            if (operation == Operation::test_text || operation == Operation::test_pattern) {
                if (!fits(std::bit_cast<bytecode::Text>(instruction.constant), header)) return false;
            }
            if (is_test) continue;
            const unsigned used =
                2 + (operation == Operation::load ? instruction.modifier : instruction.operand);
            if (used > bytecode::register_count) return false;
            if (used > registers_used_) registers_used_ = used;
        }
        return true;
    }

    template <typename Number>
    [[gnu::always_inline]] static unsigned order(Number left, Number right) noexcept {
        if (left == right) return bytecode::equal;
        return left < right ? bytecode::less : left > right ? bytecode::greater : bytecode::unordered;
    }

    static unsigned branch(const Instruction& instruction, unsigned outcome) noexcept {
        return (instruction.modifier & outcome) != 0 ? instruction.if_true : instruction.if_false;
    }

    /// A string and a number cannot be compared, which makes the whole filter false.
    static unsigned compare(const Instruction& instruction, Value left, Value right) noexcept {
        if (left.type == Value::Type::integer && right.type == Value::Type::integer) {
            return branch(instruction, order(left.integer(), right.integer()));
        }
        if (left.is_number() && right.is_number())
            return branch(instruction, order(left.real(), right.real()));
        if (left.type != Value::Type::text || right.type != Value::Type::text) return bytecode::reject;
        return branch(instruction, order(left.text().compare(right.text()), 0));
    }

    /// Runs the test numbered `number` and gives its successor.
    template <typename Load>
    [[gnu::always_inline]] unsigned test(unsigned number, Load& load) const noexcept {
        // Member by member, because a copy of the whole instruction would go through the stack.
        const char* const at = instructions_ + size_t{number} * sizeof(Instruction);
        const Value value = load(size_t{read<uint16_t>(at + offsetof(Instruction, operand), 0)});
        const auto operation = read<Operation>(at, 0);
        const auto relation = read<uint8_t>(at + offsetof(Instruction, modifier), 0);
        const auto constant = read<int64_t>(at + offsetof(Instruction, constant), 0);
        unsigned outcome = 0;
        if (operation == Operation::test_integer && value.type == Value::Type::integer) [[likely]] {
            outcome = order(value.integer(), constant);
        } else if (operation == Operation::test_real && value.type == Value::Type::real) {
            outcome = order(value.real(), std::bit_cast<double>(constant));
        } else if (operation == Operation::test_text && value.type == Value::Type::text &&
                   relation == bytecode::equal &&
                   value.size != std::bit_cast<bytecode::Text>(constant).size) {
            outcome = bytecode::unordered;
        } else {
            return test_other(number, value);
        }
        if ((relation & outcome) != 0) {
            // Keeps this a branch, so that the processor can start on the next test before this one ends.
            asm volatile("");
            return read<uint16_t>(at + offsetof(Instruction, if_true), 0);
        }
        return read<uint16_t>(at + offsetof(Instruction, if_false), 0);
    }

    [[gnu::noinline]] unsigned test_other(unsigned number, Value value) const noexcept {
        const auto instruction = read<Instruction>(instructions_, number);
        if (instruction.operation <= Operation::test_real) {
            const auto type =
                instruction.operation == Operation::test_real ? Value::Type::real : Value::Type::integer;
            return compare(instruction, value, {instruction.constant, 0, type});
        }
        if (value.type != Value::Type::text) return bytecode::reject;
        const std::string_view constant = text(std::bit_cast<bytecode::Text>(instruction.constant));
        if (instruction.operation == Operation::test_pattern) {
            return branch(instruction,
                          matches_wildcard(constant, value.text()) ? bytecode::equal : bytecode::unordered);
        }

        return branch(instruction, order(value.text().compare(constant), 0));
    }

    /// Absent where the operation does not apply to its operands.
    static Value calculate(const Instruction& instruction, Value left, Value right) noexcept {
        const Operation operation = instruction.operation;
        if (operation == Operation::set_integer) return Value::of_unsigned(instruction.constant);
        if (operation == Operation::set_real) return {instruction.constant, 0, Value::Type::real};
        if (operation == Operation::negate && left.type == Value::Type::real)
            return Value::of_real(-left.real());
        if (left.type != Value::Type::integer) return Value::absent();
        if (operation == Operation::negate) return Value::of_unsigned(0 - left.bits);
        if (operation == Operation::complement) return Value::of_unsigned(~left.bits);
        if (right.type != Value::Type::integer) return Value::absent();
        if (operation == Operation::bit_and) return Value::of_unsigned(left.bits & right.bits);
        if (operation == Operation::bit_xor) return Value::of_unsigned(left.bits ^ right.bits);
        if (operation == Operation::bit_or) return Value::of_unsigned(left.bits | right.bits);
        if (right.bits > 63) return Value::absent();
        return Value::of_unsigned(operation == Operation::shift_left ? left.bits << right.bits
                                                                     : left.bits >> right.bits);
    }

    template <typename Load>
    [[gnu::noinline]] bool evaluate_with_registers(Load& load) const noexcept {
        Value registers[bytecode::register_count];
        for (unsigned number = 0; number < registers_used_; ++number) registers[number] = Value::absent();
        unsigned next = entry_;
        while (next < bytecode::reject) {
            const auto instruction = read<Instruction>(instructions_, next);
            const size_t operand = instruction.operand;
            if (instruction.operation < Operation::compare) {
                next = test(next, load);
            } else if (instruction.operation == Operation::compare) {
                next = compare(instruction, registers[operand], registers[operand + 1]);
            } else {
                const bool loads = instruction.operation == Operation::load;
                const Value result = loads
                                         ? load(operand)
                                         : calculate(instruction, registers[operand], registers[operand + 1]);
                if (result.type == Value::Type::absent) return false;
                registers[loads ? instruction.modifier : operand] = result;
                next = instruction.if_true;
            }
        }
        return next == bytecode::accept;
    }

    const char* instructions_ = nullptr;
    const char* references_ = nullptr;
    const char* steps_ = nullptr;
    const char* text_ = nullptr;
    uint32_t reference_count_ = 0;
    uint16_t instruction_count_ = 0;
    uint16_t entry_ = bytecode::accept;
    uint16_t registers_used_ = 0;
};

}  // namespace furrow::filter
