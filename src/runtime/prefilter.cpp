#include "runtime/prefilter.hpp"

namespace furrow::runtime {
namespace {

namespace bytecode = filter::bytecode;

/// Up to 8 bytes with which every string that is equal to `text`, or that matches it, starts.
uint64_t prefix_of(std::string_view text) noexcept {
    uint64_t prefix = 0;
    for (size_t index = 0; index < std::min(text.size(), sizeof prefix); ++index) {
        if (text[index] == '*' || text[index] == '\\' || text[index] == '\0') break;
        prefix |= uint64_t{static_cast<uint8_t>(text[index])} << (8U * index);
    }
    return prefix;
}

}  // namespace

Prefilter::Test Prefilter::translate(const Filter& filter, unsigned number) const noexcept {
    const filter::Program& program = filter.program();
    const bytecode::Instruction instruction = program.instruction(number);
    const auto successor = [&](unsigned outcome) {
        const unsigned next =
            (instruction.modifier & outcome) != 0 ? instruction.if_true : instruction.if_false;
        if (next == bytecode::accept) return undecided;
        return static_cast<uint8_t>(count_ + (next == bytecode::reject ? program.instruction_count() : next));
    };
    const uint8_t below = successor(bytecode::less);
    const uint8_t at = successor(bytecode::equal);
    const uint8_t above = successor(bytecode::greater);
    const shm::Operand& operand = filter.operand(instruction.operand);
    const uint64_t constant = instruction.constant;
    if (instruction.operation == bytecode::Operation::test_integer &&
        operand.source == shm::Operand::Source::integer) {
        // Filters compare integers as signed.
        constexpr auto least = static_cast<uint64_t>(INT64_MIN);
        if (below == above) return {constant, 0, operand.field, false, at, below};
        if (at == below) return {least, constant - least, operand.field, false, at, above};
        if (at == above) return {constant, INT64_MAX - constant, operand.field, false, at, below};
    }
    const bool is_text = instruction.operation == bytecode::Operation::test_text ||
                         instruction.operation == bytecode::Operation::test_pattern;
    if (is_text && operand.source == shm::Operand::Source::string && below == above &&
        below == successor(bytecode::unordered))
        return {prefix_of(program.text_constant(instruction)), 0, operand.field, true, undecided, below};
    return {};
}

bool Prefilter::add(const Filter& filter) noexcept {
    const unsigned added = filter.program().instruction_count();
    if (!filter.program().has_only_tests() || count_ + added > Test::max_count) return false;
    for (unsigned number = 0; number < added; ++number) tests_[count_ + number] = translate(filter, number);
    count_ += added;
    return true;
}

}  // namespace furrow::runtime
